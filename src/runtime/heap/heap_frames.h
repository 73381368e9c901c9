/*
 * Python, Ruby and PHP keep their frames in the heap. A *reading* is a thread's frames as they are
 * now, which is some time after a sample.
 */
#pragma once

#include "runtime/runtime.h"

#define HEAP_NO_OFFSET UINT32_MAX

struct heap_frame {
	uint64_t address; /* negated where frames grow downwards */
	uint64_t code_address, code_serial;
	uint64_t instruction; /* as the frame has it */
	uint64_t managed;     /* for that instruction; 0 for a hidden frame */
	uint32_t offset;      /* in the bytecode */
	uint32_t size;	      /* as in struct heap_code */
	uint32_t age;	/* the number of readings in a row that have had it, with its callers */
	uint64_t since; /* the time of the first of those */
	bool is_entry;	/* a native call of the interpreter has begun with it */
};

/* Outermost first. */
typedef VECTOR(struct heap_frame) heap_frames;

static inline void heap_frames_reverse(heap_frames *frames)
{
	for (size_t i = 0, j = frames->count; i + 1 < j; i++, j--) {
		const struct heap_frame outer = frames->items[j - 1];

		frames->items[j - 1] = frames->items[i];
		frames->items[i] = outer;
	}
}
