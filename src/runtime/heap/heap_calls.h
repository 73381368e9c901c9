/* Which functions have been seen to call which, within a native call of the interpreter. */
#pragma once

#include "runtime/heap/heap_codes.h"
#include "runtime/heap/heap_paths.h"

enum {
	HEAP_CALLER_LIMIT = 8,
	/* Of the frames that are put together from calls. */
	HEAP_GAP_LIMIT = 8
};

/* The frame that one native call of the interpreter was running, at the moment of a sample. */
struct heap_anchor {
	struct heap_code *code; /* NULL if it was not found */
	uint32_t offset;
	uint64_t frame; /* its address as in struct heap_frame, or 0 */
};

struct heap_caller {
	uint64_t code_serial;
	uint64_t managed;  /* 0 for a hidden frame */
	uint32_t size;	   /* as in struct heap_code */
	uint32_t distance; /* from its frame to the callee's */
};

struct heap_callers {
	struct heap_caller latest_first[HEAP_CALLER_LIMIT];
};

/* All zeros is none. */
struct heap_calls {
	struct heap_paths paths;
	struct map numbers; /* a callee's serial -> 1 + its place below */
	VECTOR(struct heap_callers) callers;
};

/* These two return false if memory ran out. */
MUST_CHECK bool heap_calls_note(struct heap_calls *calls, const struct heap_frame *from,
				const struct heap_frame *to);
/* Notes the path and the calls of a reading. `mark` is one of its frames, or NULL. */
MUST_CHECK bool heap_calls_observe(struct heap_calls *calls, const heap_frames *frames,
				   const struct heap_frame *mark, struct heap_trail *before_mark);

struct heap_gap {
	struct heap_caller callers[HEAP_GAP_LIMIT]; /* innermost first */
	size_t count;
	uint32_t step; /* the known path that leads to the outermost of them, or 0 */
};

/*
 * Finds a known path to an anchor. With `may_chain`, it may also be the one chain of known calls
 * whose frames fill the space before the anchor. That begins where a known path ends, or with the
 * native call. False if there is none, or several.
 */
MUST_CHECK bool heap_calls_recall(const struct heap_calls *calls, struct heap_setting setting,
				  const struct heap_anchor *anchor, bool may_chain,
				  struct heap_gap *gap);
void heap_calls_release(struct heap_calls *calls);
