/* V8's strings: flat, joined, sliced, forwarded, or outside its heap. */
#pragma once

#include "runtime/v8/v8_heap.h"

enum {
	V8_TEXT_SIZE = 1024
};

/* Where a string's UTF-16 units lie. */
struct v8_characters {
	uint64_t address; /* 0 if it is no string, or is in pieces, or only its owner knows */
	uint32_t count;
	bool are_narrow;
};

MUST_CHECK bool v8_string_locate(struct v8_heap *heap, uint64_t string,
				 struct v8_characters *found);
MUST_CHECK bool v8_characters_read(struct v8_heap *heap, struct v8_characters characters,
				   uint32_t from, uint32_t count, uint16_t *units);
/* As UTF-8, cut to fit. An object that is no string, such as `undefined`, gives "". */
MUST_CHECK bool v8_string_text(struct v8_heap *heap, uint64_t string, char text[V8_TEXT_SIZE]);
