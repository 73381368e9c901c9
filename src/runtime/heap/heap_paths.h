/*
 * The callers of an anchor within its native call of the interpreter. A sample holds nothing of
 * them, and they may have returned before they can be read. But frames lie one after another, so
 * the distance between two anchors is the sum of the sizes of the frames between.
 *
 * So the paths that readings have shown are kept by their *setting*: the function at their end, the
 * anchor before them, and that distance. A sample gets the latest path with its own setting.
 */
#pragma once

#include "runtime/heap/heap_frames.h"

/* What lies outside a native call of the interpreter. All zeros is the outside of the first. */
struct heap_setting {
	uint64_t code_serial; /* of the anchor before */
	uint64_t top;	      /* where the next frame would lie, or 0 if that is unknown */
	bool is_resumed;      /* the call has begun with a generator */
};

struct heap_step {
	uint64_t managed;
	uint32_t caller; /* steps count from 1 */
};

/* All zeros is none. */
struct heap_paths {
	VECTOR(struct heap_step) steps;
	struct map step_numbers; /* by a hash of each */
	struct map callers;	 /* a hash of a setting -> 1 + the step of the caller */
	/* Hashes of frames' addresses and functions, as they were last seen. */
	uint32_t places[4096];
};

static inline struct heap_setting
heap_setting_after(struct heap_setting setting, uint64_t code_serial, uint64_t frame, uint32_t size)
{
	return (struct heap_setting){ code_serial, size ? frame + size : setting.top, false };
}

/* A place on a path. All zeros is before its first frame. */
struct heap_trail {
	struct heap_setting setting, next_setting;
	uint32_t step;
};

/* Notes that a frame comes next. Returns false if memory ran out. */
MUST_CHECK bool heap_paths_extend(struct heap_paths *paths, struct heap_trail *trail,
				  const struct heap_frame *frame);
/* Whether a function's frame was lately seen at an address. */
bool heap_paths_place(const struct heap_paths *paths, uint64_t code_serial, uint64_t frame);
/* Forgets them all if they have become too many. It ends every trail. */
void heap_paths_trim(struct heap_paths *paths);
/* Sets `*step` to a frame's caller, or to 0 if it has none within the call. */
MUST_CHECK bool heap_paths_recall(const struct heap_paths *paths, struct heap_setting setting,
				  uint64_t code_serial, uint64_t frame, uint32_t size,
				  uint32_t *step);
void heap_paths_release(struct heap_paths *paths);
