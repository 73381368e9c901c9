/*
 * The Go runtime's description of its module, the moduledata of Go 1.18 and later. It has the
 * addresses that the offsets in Go's table count from. A stripped program has no symbol for it.
 */
#pragma once

#include "binary/image.h"

/* What the table says of itself, by which its module is known. */
struct go_landmarks {
	uint64_t table, names;		  /* addresses */
	uint64_t first_code, end_of_code; /* offsets from the start of Go's code */
	uint8_t word_size;
	bool has_coverage; /* Go 1.20 added two words for its counters */
};

struct go_module {
	uint64_t text_start;
	uint64_t function_data;
};

/* False if there is none. It may set the image's shortage. */
MUST_CHECK bool go_module_find(const struct image *image, const struct go_landmarks *marks,
			       struct go_module *module);
