/* An arena: many small allocations that never move and are freed together. All zeros is empty. */
#pragma once

#include "base/base.h"

struct arena {
	struct arena_chunk *chunks;
	unsigned char *next;
	size_t left;
};

/* Uninitialised and 8-aligned, or NULL if memory ran out. */
void *arena_allocate(struct arena *arena, size_t size);
/* A copy of the bytes with a NUL after them, or NULL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
void arena_release(struct arena *arena);
