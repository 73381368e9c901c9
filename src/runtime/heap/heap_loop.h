/*
 * The machine code of an interpreter's loop. It has two variables, the next instruction and the
 * frame, so a sample holds both as they were at its moment. Where they are is up to the compiler.
 * It is the same place at each jump to an instruction's handler, and from there it is traced back
 * to any other place in the loop.
 */
#pragma once

#include "runtime/locals.h"
#include "unwind/recipe.h"

enum heap_variable {
	HEAP_INSTRUCTION,
	HEAP_FRAME,
	HEAP_VARIABLE_COUNT
};

struct heap_site {
	uint64_t key;
	struct value values[HEAP_VARIABLE_COUNT];
};

/* Addresses are the image's own. */
struct heap_loop {
	/* The first is the function. The compiler has split off the rest. */
	struct {
		uint64_t start, size;
	} parts[8];
	size_t count;
	bool has_frame_pointer;

	int32_t noted_at; /* see heap_loop_find_variables() */
	struct value at_handlers[HEAP_VARIABLE_COUNT];
	/* Where it keeps its caller's, if they are global registers, which its tables omit. */
	struct value saved[HEAP_VARIABLE_COUNT];
	uint64_t frame_size;		 /* known only then */
	struct heap_site sites[1 << 13]; /* a cache */
};

/* False if the function is too small to be such a loop. */
MUST_CHECK bool heap_loop_find(const struct runtime_process *process, uint64_t start, uint64_t size,
			       struct heap_loop *loop);
/* Handlers note their instruction in the frame, at `offset`. That shows which the variables are. */
MUST_CHECK bool heap_loop_find_variables(const struct runtime_process *process, int32_t offset,
					 struct heap_loop *loop);
/* For a loop whose variables are global registers. False if it does not save those. */
MUST_CHECK bool heap_loop_use_registers(const struct runtime_process *process, uint8_t instruction,
					uint8_t frame, struct heap_loop *loop);

static inline bool heap_loop_holds(const struct heap_loop *loop, uint64_t address)
{
	for (size_t i = 0; i < loop->count; i++)
		if (address - loop->parts[i].start < loop->parts[i].size)
			return true;
	return false;
}

/* Whether a value lies in a register or in the loop's native frame. */
bool heap_loop_keeps(const struct heap_loop *loop, struct value value);
/* Whether an effect may note the instruction in the frame. `values` become those two. */
bool heap_loop_notes(const struct heap_loop *loop, const struct effect *effect,
		     struct value values[HEAP_VARIABLE_COUNT]);
