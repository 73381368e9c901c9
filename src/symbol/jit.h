/*
 * The code that processes made at run time, read from their JITs' files when it is first asked for.
 * One thread uses a set.
 *
 * An address does not say which function it was, so the place of named code is made of a function's
 * number and an offset in that function. Code without a name keeps its address for a place.
 */
#pragma once

#include "binary/binary.h"
#include "symbol/jit_code.h"

struct jit_set {
	struct binary_store *store;
	struct map processes; /* by the index of their anonymous binaries */
	bool has_other_clock; /* samples are not timed by CLOCK_MONOTONIC, as jitdumps are */
	bool reads_lines;
	const struct symbol_table *wanted; /* the only addresses that will be asked for, or NULL */
};

/* A process's code as known at `time`, or at UINT64_MAX for good. NULL if memory ran out. */
struct jit_code *jit_set_read(struct jit_set *set, const struct binary *binary, uint64_t time);
/* The same, empty and for the caller to fill. The process's files are then never read. */
struct jit_code *jit_set_provide(struct jit_set *set, const struct binary *binary);

/*
 * Turns the address in `*place` into the place of the code that was there at `time`, if that has a
 * name. Sets `*varies` if another time may get another answer, and `*is_claimed` if the process
 * has told of code there, whether or not that gave a name. Returns false if memory ran out.
 */
MUST_CHECK bool jit_set_locate(struct jit_set *set, const struct binary *binary, uint64_t time,
			       uint64_t *place, bool *varies, bool *is_claimed);

/* Reads what running processes have written since. Returns false if memory ran out. */
MUST_CHECK bool jit_set_catch_up(struct jit_set *set);
/*
 * Corrects a place by what was read after it was located. An address gets a name if all that claim
 * it agree, and a name is lost if a new version of its map disagrees. False if memory ran out.
 */
MUST_CHECK bool jit_set_revise(struct jit_set *set, const struct binary *binary, uint64_t *place);

/* The function at such a place, and its name, which lasts until the next call. Or NULL. */
const struct jit_function *jit_set_function(const struct jit_set *set, const struct binary *binary,
					    uint64_t place, const char **name);
/* The source line at such a place, if a jitdump gave one. `file` lasts as long as the set. */
MUST_CHECK bool jit_set_line(const struct jit_set *set, const struct binary *binary, uint64_t place,
			     const char **file, uint32_t *line);
/* Whether a process has told of any function so far. */
bool jit_set_has_names(const struct jit_set *set, int32_t pid);
void jit_set_release(struct jit_set *set);

/* No process has addresses with this bit. */
#define JIT_NAMED (UINT64_C(1) << 63)

static inline uint64_t jit_place(uint32_t number, uint64_t offset)
{
	return JIT_NAMED | (uint64_t)number << 32 | offset;
}

static inline uint32_t jit_place_offset(uint64_t place)
{
	return (uint32_t)place;
}
