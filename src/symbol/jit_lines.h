/* The source lines of a jitdump's functions. All zeros is empty, and one thread uses it. */
#pragma once

#include "base/cursor.h"
#include "base/intern.h"

/* It holds from its offset in the function up to the next line's. */
struct jit_line {
	uint32_t offset;
	uint32_t file; /* a number in `files` */
	uint32_t line;
};

struct jit_lines {
	VECTOR(struct jit_line) all;
	struct intern_table files;
	/* The values of both are the first index in `all` << 32 | the count. */
	struct map announced;	/* by the address of code that is yet to be loaded */
	struct map by_function; /* by its number */
};

/*
 * Takes the body of a JIT_CODE_DEBUG_INFO record, whose addresses are `bias` too high. One that
 * does not add up is ignored. These three return false if memory ran out.
 */
MUST_CHECK bool jit_lines_announce(struct jit_lines *lines, struct cursor body, uint64_t bias);
/* Gives the lines that were announced for `start` to a function, which is known by its number. */
MUST_CHECK bool jit_lines_claim(struct jit_lines *lines, uint64_t start, size_t function);
MUST_CHECK bool jit_lines_share(struct jit_lines *lines, size_t owner, size_t function);
/* Forgets what was announced for `start`. */
void jit_lines_discard(struct jit_lines *lines, uint64_t start);

/* `file` lasts as long as the lines. */
MUST_CHECK bool jit_lines_find(const struct jit_lines *lines, size_t function, uint32_t offset,
			       const char **file, uint32_t *line);
void jit_lines_release(struct jit_lines *lines);
