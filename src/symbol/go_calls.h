/* Inlined functions and source lines from Go's own table. One thread uses it. */
#pragma once

#include "binary/go_table.h"
#include "symbol/inlines.h"

enum {
	GO_DEPTH_LIMIT = 512 /* of the frames at one place */
};

/* All zeros is a binary without Go code. */
struct go_calls {
	struct image *image;
	struct go_table table;
	/* Descriptions: by twice the address of a callee's name, or twice an entry plus 1. */
	struct map described;
	struct arena memory;
};

/* Holds the image if it has Go code. It may set the image's shortage. */
void go_calls_open(struct go_calls *go, struct image *image);
void go_calls_release(struct go_calls *go);
/* Whether the table has a function at a place, and all the calls that were inlined there. */
bool go_calls_cover(const struct go_calls *go, uint64_t place);
/* Replaces `frames` with at least one. Returns false if memory ran out. */
MUST_CHECK bool go_calls_find(struct go_calls *go, uint64_t place,
			      const struct inlines_options *options, struct source_frames *frames);
