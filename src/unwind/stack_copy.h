/*
 * A copy of a living thread's stack. It remembers the frames that have been found in it, so that it
 * is walked once however many samples ask. All zeros is an empty copy.
 */
#pragma once

#include "base/buffer.h"
#include "unwind/walk.h"

struct copied_frame {
	uint64_t address;
	uint64_t sp;
	uint64_t fp;   /* if the walk kept frame pointers */
	uint64_t hash; /* of its address and those of all its callers; never 0 */
};

struct stack_copy {
	struct buffer bytes;
	uint64_t start; /* the address of the first byte */
	size_t wanted;
	int32_t tid;
	bool is_full;	/* as in a window */
	uint64_t began; /* the times between which it was taken */
	uint64_t ended;
	VECTOR(struct copied_frame) frames; /* outermost first */
};

static inline struct window stack_copy_window(const struct stack_copy *copy)
{
	return (struct window){ copy->bytes.bytes, copy->start, copy->bytes.size,
				.is_full = copy->is_full };
}

/* Copies as much as can be read. If that is nothing, it returns false and sets errno. */
bool stack_copy_take(struct stack_copy *copy, int32_t tid, uint64_t start, size_t size);
/*
 * Walks on from a frame, in the address space and with the arrays of `walk`. If it returns
 * STACK_END_ENTRY, the first `*count` of the copy's frames are that frame and its callers.
 */
enum stack_end stack_copy_walk(struct stack_copy *copy, struct rule_cache *cache,
			       const struct walk *walk, struct frame from, size_t *count);
void stack_copy_release(struct stack_copy *copy);
