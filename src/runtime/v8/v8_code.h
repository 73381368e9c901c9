/* One piece of bytecode or of generated machine code, as it was when it was read. */
#pragma once

#include "runtime/v8/v8_exits.h"
#include "runtime/v8/v8_functions.h"

enum v8_code_kind {
	V8_BYTECODE,
	V8_BASELINE,
	V8_OPTIMISED, /* by Maglev or TurboFan */
	V8_PATTERN,   /* a regular expression's */
	V8_STUB,      /* any other, such as a copy of the interpreter's entry */
};

enum {
	V8_WITNESS_COUNT = 3,
	V8_WITNESS_LIMIT = 72
};

struct v8_code {
	enum v8_code_kind kind;
	uint64_t object; /* its BytecodeArray or InstructionStream */
	uint64_t start;	 /* the address of its first instruction */
	uint32_t size;

	uint64_t shared; /* its function's SharedFunctionInfo, if it is bytecode or optimised */
	struct v8_function *function;
	uint64_t data;		  /* the bytecode of baseline code, or the deoptimisation data */
	struct buffer positions;  /* of baseline code, the table of offsets in its bytecode */
	struct buffer operations; /* baseline code's bytecode, or optimised code itself */
	struct buffer inlinings;
	struct v8_exits exits;
	struct map inlined; /* functions, by their index among the literals */

	/* Bytes of the process that change if the code is moved, freed or replaced. */
	struct {
		uint64_t address;
		uint32_t size;
		unsigned char bytes[V8_WITNESS_LIMIT];
	} witnesses[V8_WITNESS_COUNT];

	/* The cache's. */
	uint64_t read_at, checked_at;
	uint64_t closure; /* in the frame that it was last checked for */

	/* The frames that offsets have given: where each run begins in `frames`, + 1. */
	struct map runs;
	VECTOR(uint64_t) frames;
};

/* NULL unless that SharedFunctionInfo owns that BytecodeArray. */
struct v8_code *v8_code_read_bytecode(struct v8_heap *heap, struct map *scripts, uint64_t bytecode,
				      uint64_t shared);
/* The InstructionStream that holds an address, or 0. None begins below `floor`. */
uint64_t v8_code_find_stream(struct v8_heap *heap, uint64_t address, uint64_t floor);
struct v8_code *v8_code_read_stream(struct v8_heap *heap, struct map *scripts, uint64_t stream);
void v8_code_free(struct v8_code *code);
