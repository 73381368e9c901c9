/*
 * A bounds-checked cursor, through which all untrusted bytes are read. A read past the end gives
 * zero or NULL, sets `failed` and empties the cursor, so one check after a run of reads is enough.
 */
#pragma once

#include "base/base.h"

struct cursor {
	const unsigned char *at;
	const unsigned char *end;
	bool swapped; /* numbers are in the other byte order */
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	const unsigned char *start = bytes ? bytes : (const void *)"";

	return (struct cursor){ .at = start, .end = start + (bytes ? size : 0) };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Steps over `size` bytes and returns them. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (unlikely(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

/* Likewise for `count` items of `size` bytes each. */
static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t size)
{
	uint64_t total;

	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Steps over `size` bytes and returns a cursor over them. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	struct cursor slice = cursor_over(cursor_bytes(cursor, size), size);

	slice.swapped = cursor->swapped;
	slice.failed = cursor->failed;
	return slice;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *at = cursor_bytes(cursor, 1);

	return at ? *at : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	const void *at = cursor_bytes(cursor, 2);
	uint16_t value = 0;

	if (at)
		memcpy(&value, at, 2);
	return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	const void *at = cursor_bytes(cursor, 4);
	uint32_t value = at ? load_u32(at) : 0;

	return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	const void *at = cursor_bytes(cursor, 8);
	uint64_t value = at ? load_u64(at) : 0;

	return cursor->swapped ? __builtin_bswap64(value) : value;
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	unsigned shift = 0;
	uint8_t byte;

	do {
		byte = cursor_u8(cursor);
		if (shift < 64) {
			value |= (uint64_t)(byte & 0x7f) << shift;
			shift += 7;
		}
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		value |= UINT64_MAX << shift;
	return value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

/* Steps over text and its NUL. Returns "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, cursor_left(cursor));
	const char *text = cursor_bytes(cursor, length + 1);

	return text ? text : "";
}
