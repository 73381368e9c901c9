/* What is known of one process whose frames lie in the heap. */
#pragma once

#include "runtime/heap/heap_calls.h"
#include "runtime/heap/heap_loop.h"
#include "runtime/snapshot.h"

/* Native code that calls the interpreter. Each either resumes generators or calls functions. */
struct heap_entrance {
	uint64_t address;    /* a hash of where it is */
	int64_t resumptions; /* less calls */
};

/* What all processes of one build share. All zeros is nothing. */
struct heap_build {
	bool is_ready;
	struct heap_loop loop;
	struct heap_entrance entrances[256];
};

struct heap_thread {
	uint64_t state; /* the address of the runtime's struct for it */
	page_list pages;
	heap_frames latest, earlier; /* readings */
	uint64_t latest_at, earlier_at;
};

/* One native call of the interpreter, in a sample. */
struct heap_call {
	uint32_t index; /* in the walk */
	bool has_locals;
	bool is_idle;	  /* it has yet to begin its first frame, or has ended its last */
	bool is_compiled; /* it is a JIT's code, whose frames are not read */
	bool hides_caller;
	struct heap_anchor anchor;
	size_t first, count; /* its managed frames, in `output` */
};

struct heap;

struct heap_type {
	struct heap_code_type code;
	/* The `state` of the thread that these locals and this frame belong to, or 0. */
	uint64_t (*find_thread)(struct heap *heap, const struct locals *locals, uint64_t frame);
	/* Replaces `frames` with a reading. */
	void (*read)(struct heap *heap, struct heap_thread *thread, heap_frames *frames);
	/*
	 * May be NULL. Notes the latest reading in `known_calls`, and about `count` more looks at
	 * the thread. Otherwise those looks are readings.
	 */
	void (*observe)(struct heap *heap, const struct walk *walk, unsigned count);
	/* For an interpreter that calls itself for each function; its loop needs no variables. */
	struct heap_anchor (*find_anchor)(struct heap *heap, const struct locals *locals,
					  const struct heap_call *call);
	/* May be NULL. Whether generated code with a frame of this size is the runtime's JIT's. */
	bool (*is_compiled)(const struct heap *heap, uint64_t frame_size);
};

/* A runtime's state begins with one. It sets the members before the gap, and zeroes the rest. */
struct heap {
	const struct heap_type *type;
	struct heap_build *build;
	struct heap_codes codes;
	bool calls_natively;	     /* see find_anchor() */
	bool resumes_natively;	     /* a generator is always the entry of a call */
	bool keeps_this_instruction; /* its variable is not the next one */
	bool has_even_frames;	     /* they are all of one size, and grow downwards */

	struct map threads; /* by state */
	struct heap_calls known_calls;
	unsigned owed; /* number of further looks, for callers that were not found */
	heap_frames spare;

	/* Of the sample at hand. */
	VECTOR(struct heap_call) calls; /* innermost first */
	VECTOR(uint64_t) output;
	struct heap_thread *thread;
};
