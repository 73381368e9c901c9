/* The headers of a PE file into which .NET has compiled code for Linux: a ReadyToRun image. */
#pragma once

#include "base/cursor.h"
#include "binary/image.h"

/* Sets the image's machine, segments and `pe`. False for any other kind of file. */
bool pe_read_headers(struct image *image);

/* A PE file's numbers are little-endian. */
static inline struct cursor pe_cursor(const void *bytes, size_t size)
{
	struct cursor cursor = cursor_over(bytes, size);

	cursor.swapped = HOST_IS_BIG_ENDIAN;
	return cursor;
}

static inline struct pe_range pe_next_range(struct cursor *cursor)
{
	const uint32_t address = cursor_u32(cursor);

	return (struct pe_range){ address, cursor_u32(cursor) };
}
