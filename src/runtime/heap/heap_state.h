/* What is known of one process whose frames lie in the heap. */
#pragma once

#include "runtime/heap/heap_codes.h"
#include "runtime/heap/heap_loop.h"
#include "runtime/heap/heap_paths.h"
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
	uint64_t latest_at;
};

/* The frame that one native call of the interpreter was running, at the moment of a sample. */
struct heap_anchor {
	struct heap_code *code; /* NULL if it was not found */
	uint32_t offset;
	uint64_t frame; /* its address as in struct heap_frame, or 0 */
};

/* One native call of the interpreter, in a sample. */
struct heap_call {
	uint32_t index; /* in the walk */
	bool has_locals;
	bool is_idle;	  /* it has yet to begin its first frame, or has ended its last */
	bool is_compiled; /* it is a JIT's code, whose frames are not read */
	bool hides_caller;
	struct heap_anchor anchor;

	struct heap_setting setting;
	bool is_entry;	       /* the anchor is known to be its only frame */
	size_t end_in_reading; /* of its frames, if they are all taken from there */
	size_t first, count;   /* its managed frames, in `output` */
};

struct heap;

struct heap_type {
	struct heap_code_type code;
	/* The `state` of the thread that these locals and this frame belong to, or 0. */
	uint64_t (*find_thread)(struct heap *heap, const struct locals *locals, uint64_t frame);
	/* Replaces `frames` with a reading. */
	void (*read)(struct heap *heap, struct heap_thread *thread, heap_frames *frames);
	/*
	 * May be NULL. Notes the latest reading in `paths`, and about `count` more looks at
	 * the thread. Otherwise those looks are readings.
	 */
	void (*observe)(struct heap *heap, const struct walk *walk, unsigned count);
	/* For an interpreter that calls itself for each function; its loop needs no variables. */
	struct heap_anchor (*find_anchor)(struct heap *heap, const struct locals *locals,
					  const struct heap_call *call);
	/* Whether an instruction may call a function in C. NULL if any may. */
	bool (*is_at_call)(const struct heap *heap, const struct heap_anchor *anchor);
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
	struct heap_paths paths;
	unsigned owed; /* number of further looks, for callers that were not found */
	heap_frames spare;

	/* Of the sample at hand. */
	VECTOR(struct heap_call) calls; /* innermost first */
	VECTOR(uint64_t) output;
	struct heap_thread *thread;
};

static inline struct heap_trail heap_trail_of(const struct heap *heap)
{
	return (struct heap_trail){ heap->codes.process->now, .next.far_key = heap->thread->state };
}
