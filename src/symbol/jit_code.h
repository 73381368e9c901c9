/*
 * The functions that one process made at run time. An address can hold several, one after another.
 * All zeros is empty, and one thread uses it.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"
#include "binary/map_growth.h"
#include "symbol/table.h"

/* In place of a time. */
#define JIT_UNDATED UINT64_C(0)	   /* a line of a perf map */
#define JIT_OTHER_CLOCK UINT64_MAX /* not comparable with the samples' times */

enum {
	JIT_RUN_LIMIT = 32
};

struct jit_function {
	uint64_t start;
	uint64_t since;
	struct map_window written; /* of a line */
	uint32_t size;
	uint32_t name; /* an offset into the names */
};

struct jit_extent {
	uint64_t start;
	uint64_t reach; /* the highest end in its subtree */
	uint32_t number;
};

struct jit_code {
	VECTOR(struct jit_function) functions; /* a function's number is its index, for good */
	struct buffer names;
	size_t first_current; /* lines before this number are of a map that has been replaced */
	/* If not NULL, a line is kept only if it holds the start of one of these. */
	const struct symbol_table *wanted;

	/*
	 * An index, updated by the first search after an addition. It consists of runs, each sorted
	 * by start and over twice as long as the next. A run is an interval tree whose root is its
	 * middle.
	 */
	VECTOR(struct jit_extent) by_start;
	uint32_t run_bounds[JIT_RUN_LIMIT + 1]; /* run i is from bound i up to bound i + 1 */
	uint32_t run_count;
	struct map lists;	 /* an address -> 1 + where its list begins in `listed` */
	VECTOR(uint32_t) listed; /* each list is a count, and then as many numbers */
};

/* The functions that may have held an address: the dated ones, or else lines; oldest first. */
struct jit_holders {
	const uint32_t *numbers; /* valid until the next call that takes the code */
	uint32_t count;
};

/* These return false if memory ran out. `name` need not end in a NUL. */
MUST_CHECK bool jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, uint64_t since,
			     const char *name, size_t name_length);
MUST_CHECK bool jit_code_add_line(struct jit_code *code, uint64_t start, uint64_t size,
				  struct map_window written, const char *name, size_t name_length);
/* Adds a function that has the name of the one with that number. */
MUST_CHECK bool jit_code_add_again(struct jit_code *code, uint64_t start, uint64_t size,
				   uint64_t since, size_t number);
MUST_CHECK bool jit_code_holders(struct jit_code *code, uint64_t address,
				 struct jit_holders *holders);
/* Chooses the holder at a time. False if there is none, or if the evidence leaves it open. */
MUST_CHECK bool jit_code_choose(const struct jit_code *code, struct jit_holders holders,
				uint64_t time, uint32_t *number);
/* Whether there are holders, and the choice among them makes no difference to the name. */
bool jit_code_agrees(const struct jit_code *code, struct jit_holders holders);
/* Those of the holders whose numbers are not below `number`. They must be lines. */
struct jit_holders jit_holders_from(struct jit_holders holders, size_t number);
void jit_code_release(struct jit_code *code);

static inline bool jit_holders_are_lines(const struct jit_code *code, struct jit_holders holders)
{
	return holders.count && code->functions.items[holders.numbers[0]].since == JIT_UNDATED;
}

static inline const char *jit_function_name(const struct jit_code *code,
					    const struct jit_function *function)
{
	return (const char *)code->names.bytes + function->name;
}
