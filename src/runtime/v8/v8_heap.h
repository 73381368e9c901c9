/*
 * Reading V8's objects while its collector moves and frees them. An object is named by its tagged
 * pointer, which is its address + 1.
 */
#pragma once

#include "base/map.h"
#include "runtime/v8/v8_layout.h"

struct v8_heap {
	const struct runtime_process *process;
	struct v8_layout layout;
	struct map types;   /* of strings and descriptions of code, + 1, by their map */
	uint64_t allowance; /* the bytes that the sample at hand may still have read */
	size_t cached_size; /* roughly, the bytes that all the caches hold */
};

/* The beginning of an object. */
struct v8_object {
	uint32_t type;
	unsigned char bytes[80];
};

static inline bool v8_is_pointer(uint64_t word)
{
	return (word & 7) == 1;
}

static inline bool v8_is_integer(uint64_t word)
{
	return !(uint32_t)word;
}

static inline int32_t v8_integer(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline uint64_t v8_field(const struct v8_object *object, uint32_t offset)
{
	return load_u64(object->bytes + offset);
}

/* Takes a read of that size from the allowance. */
MUST_CHECK bool v8_afford(struct v8_heap *heap, uint64_t size);
MUST_CHECK bool v8_read(struct v8_heap *heap, uint64_t address, void *bytes, size_t size);
/* The word at an offset in an object, or 0. */
uint64_t v8_read_field(struct v8_heap *heap, uint64_t pointer, uint64_t offset);
MUST_CHECK bool v8_read_object(struct v8_heap *heap, uint64_t pointer, struct v8_object *object);
MUST_CHECK bool v8_read_typed(struct v8_heap *heap, uint64_t pointer, uint32_t type,
			      struct v8_object *object);
/* An item of an array of words, or 0. A weak pointer is given as a strong one. */
uint64_t v8_read_item(struct v8_heap *heap, uint64_t array, uint32_t index);
/* Appends the contents of an array of bytes. */
MUST_CHECK bool v8_read_bytes(struct v8_heap *heap, uint64_t array, struct buffer *bytes);
