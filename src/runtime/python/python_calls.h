/*
 * Which functions have been seen to call which, within a native call of the interpreter. Most calls
 * are over before a reading could confirm them. A *glimpse* catches those: one copy of the top of a
 * thread's frames, between two looks at where they end.
 */
#pragma once

#include "runtime/python/python_anchors.h"

enum {
	PYTHON_CALLER_LIMIT = 8,
	/* Of the frames that are put together from calls. */
	PYTHON_GAP_LIMIT = 8
};

struct python_caller {
	uint64_t code_serial;
	uint64_t managed; /* 0 for a hidden frame */
	uint32_t size;	  /* as in struct python_code */
};

struct python_callers {
	struct python_caller latest_first[PYTHON_CALLER_LIMIT];
};

/* All zeros is none. */
struct python_calls {
	struct python_paths paths;
	struct map numbers; /* a callee's serial -> 1 + its place below */
	VECTOR(struct python_callers) callers;
	unsigned owed; /* number of further glimpses, for chains that were not found */
};

/* Notes the path and the calls of a reading, and takes glimpses from its last frames on. `stack` is
 * an address below the native stack's frames. */
void python_calls_observe(struct python_calls *calls, struct python_codes *codes, uint64_t thread,
			  const python_frames *frames, uint64_t stack);

struct python_gap {
	struct python_caller callers[PYTHON_GAP_LIMIT]; /* innermost first */
	size_t count;
	uint32_t step; /* the known path that leads to the outermost of them, or 0 */
};

/*
 * Finds a known path to an anchor, or else the one chain of known calls whose frames fill the space
 * before it. That begins where a known path ends, or with the native call. False if there is none,
 * or several.
 */
MUST_CHECK bool python_calls_recall(struct python_calls *calls, struct python_setting setting,
				    const struct python_anchor *anchor, struct python_gap *gap);
void python_calls_release(struct python_calls *calls);
