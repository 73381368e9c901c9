/*
 * A text buffer whose formatting is much faster than printf(). All zeros is empty. If memory runs
 * out, `failed` is set and the text is incomplete, so one check at the end is enough.
 */
#pragma once

#include <string.h>

#include "cli.h"

struct script_text {
	char *bytes;
	size_t size;
	size_t capacity;
	bool failed;
};

bool put_grow(struct script_text *text, size_t size);

static inline void put_bytes(struct script_text *text, const char *bytes, size_t size)
{
	if (text->capacity - text->size <= size && !put_grow(text, size))
		return;
	memcpy(text->bytes + text->size, bytes, size);
	text->size += size;
}

static inline void put_text(struct script_text *text, const char *ours)
{
	put_bytes(text, ours, strlen(ours));
}

/* Each of these pads on the left to at least `width` columns. */
void put_name(struct script_text *text, const char *from_outside, size_t width);
void put_unsigned(struct script_text *text, uint64_t number, size_t width, char fill);
void put_signed(struct script_text *text, int32_t number, size_t width);
void put_hex(struct script_text *text, uint64_t number, size_t width);

/* Adds spaces until the text from offset `start` on takes `width` columns. */
void put_padding(struct script_text *text, size_t start, size_t width);
/* For infrequent output, which must be shorter than 256 bytes. */
PRINTF_LIKE(2) void put_format(struct script_text *text, const char *format, ...);
