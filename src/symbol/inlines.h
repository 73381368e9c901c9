/*
 * Inlined functions and source lines of one binary. Its units are indexed by address when it is
 * opened, and each is decoded on its first hit. One thread uses it, but for inlines_decode().
 */
#pragma once

#include "base/intern.h"
#include "binary/binary.h"
#include "symbol/identity.h"

struct inlines;

struct inlines_options {
	bool calls;
	bool lines;
	struct intern_table *texts; /* keeps every name that is found */
};

struct source_line {
	const char *file; /* NULL if unknown */
	uint32_t line;
};

struct source_frame {
	const struct description *function; /* of the outermost, NULL if DWARF has none */
	struct source_line at;
};

struct source_frames {
	VECTOR(struct source_frame) all; /* innermost first */
};

/* NULL if memory ran out. A binary without DWARF is no failure. */
struct inlines *inlines_open(struct binary_store *store, struct binary *binary,
			     const struct inlines_options *options);
void inlines_free(struct inlines *inlines);
bool inlines_has_dwarf(const struct inlines *inlines);
/* Replaces `frames` with at least one. Returns false if memory ran out. */
MUST_CHECK bool inlines_find(struct inlines *inlines, uint64_t place, struct source_frames *frames);

/*
 * Decoding ahead of need. The first notes a place, and returns false if memory ran out. The second
 * says how many calls of the third are due, which may run at once.
 */
MUST_CHECK bool inlines_expect(struct inlines *inlines, uint64_t place);
size_t inlines_plan(struct inlines *inlines, size_t most);
void inlines_decode(void *argument);
