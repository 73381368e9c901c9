/*
 * A growable byte buffer. All zeros is empty. If memory runs out, `failed` is set and later
 * additions do nothing, so one check at the end is enough.
 */
#pragma once

#include "base/base.h"

struct buffer {
	unsigned char *bytes;
	size_t size;
	size_t capacity;
	bool failed;
};

/* Appends `size` uninitialised bytes and returns them, or NULL. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_zeros(struct buffer *buffer, size_t size);
/* Appends the text and its NUL. */
void buffer_add_string(struct buffer *buffer, const char *text);
void buffer_add_uleb(struct buffer *buffer, uint64_t value);
/* Appends text. A NUL follows it that `size` does not count. */
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* Overwrites bytes that were added earlier. */
void buffer_patch(struct buffer *buffer, size_t offset, const void *bytes, size_t size);
void buffer_release(struct buffer *buffer);

static inline void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
	buffer_add(buffer, &value, sizeof(value));
}

/* Pads with zeros to a multiple of `alignment`. */
static inline void buffer_align(struct buffer *buffer, size_t alignment)
{
	buffer_add_zeros(buffer, align_up(buffer->size, alignment) - buffer->size);
}
