/*
 * The callers of an anchor within its native call of the interpreter. A sample holds nothing of
 * them, and they may have returned before they can be read. But frames lie one after another, so
 * the distance between two anchors is the sum of the sizes of the frames between.
 *
 * So the paths that readings have shown are remembered, each by two keys. The *near* one is the
 * function at its end, the anchor before, and that distance. The *far* one is the thread and the
 * near keys of all anchors up to there. Each key counts how often its path has changed.
 */
#pragma once

#include "runtime/heap/heap_frames.h"

/* What lies outside a native call of the interpreter. */
struct heap_setting {
	uint64_t code_serial; /* of the anchor before, or 0 */
	uint64_t top;	      /* where the next frame would lie, or 0 if that is unknown */
	uint64_t far_key;     /* of that anchor; for the first call, the thread's state */
	bool is_resumed;      /* the call has begun with a generator */
};

/* One frame of a path. Steps count from 1. */
struct heap_step {
	uint64_t managed;
	uint32_t caller; /* or 0 */
	bool is_entry;
};

struct heap_memory {
	uint64_t functions; /* a hash of those of the latest path */
	uint64_t seen_at;
	uint32_t step; /* its last */
	uint32_t sightings, changes;
};

/* All zeros is none. */
struct heap_paths {
	VECTOR(struct heap_step) steps;
	struct map step_numbers; /* by a hash of each */
	VECTOR(struct heap_memory) memories;
	struct map memory_numbers; /* a key -> 1 + its place above */
	/* Hashes of frames' addresses and functions, as they were last seen. */
	uint32_t places[4096];
};

struct heap_keys {
	uint64_t near, far;
};

/* `size` is as in struct heap_code. */
struct heap_keys heap_keys_of(struct heap_setting setting, uint64_t code_serial, uint64_t frame,
			      uint32_t size);
/* The setting of a call that is made from that frame. */
struct heap_setting heap_setting_after(struct heap_setting setting, uint64_t code_serial,
				       uint64_t frame, uint32_t size);

/* A place on a path. Before its first frame, only `now` and the far key of `next` are not 0. */
struct heap_trail {
	uint64_t now;
	struct heap_setting setting, next;
	uint64_t near_functions, far_functions;
	uint32_t step;
};

/* Notes that a frame comes next. Returns false if memory ran out. */
MUST_CHECK bool heap_paths_extend(struct heap_paths *paths, struct heap_trail *trail,
				  const struct heap_frame *frame);
/* Notes a whole reading. `mark` is one of its frames, or NULL. Ends every earlier trail. */
MUST_CHECK bool heap_paths_observe(struct heap_paths *paths, struct heap_trail trail,
				   const heap_frames *frames, const struct heap_frame *mark,
				   struct heap_trail *before_mark);
/* Whether a function's frame was lately seen at an address. */
bool heap_paths_place(const struct heap_paths *paths, uint64_t code_serial, uint64_t frame);
/* NULL if no path has had that key. */
const struct heap_memory *heap_paths_recall(const struct heap_paths *paths, uint64_t key);
void heap_paths_release(struct heap_paths *paths);
