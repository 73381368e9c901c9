/*
 * An anchor is the Python frame that one native call of the interpreter was running, at the moment
 * of a sample. The interpreter has that frame's address and its next instruction in local
 * variables, so they are in the sample. Which registers or words those are is up to the compiler.
 * It is learnt for each build, from how often each agrees with a reading.
 */
#pragma once

#include "runtime/locals.h"
#include "runtime/python/python_paths.h"

struct python_anchor {
	struct python_code *code; /* NULL if it was not found */
	uint32_t offset;
	uint64_t frame; /* its address, or 0 */
};

enum {
	PYTHON_SITE_COUNT = 1024,
	PYTHON_ENTRANCE_COUNT = 256
};

/* Number of agreements, for each local. */
struct python_scores {
	uint64_t site; /* where the interpreter has made a call, in its image; or 0 */
	uint16_t of_code[LOCAL_LIMIT];
	uint16_t of_frame[LOCAL_LIMIT];
};

/* Native code that calls the interpreter. Each either resumes generators or calls functions. */
struct python_entrance {
	uint64_t address;    /* a hash of where it is */
	int64_t resumptions; /* less calls */
};

/* What is known of one build. All zeros is nothing. */
struct python_lessons {
	struct python_scores anywhere;
	struct python_scores by_site[PYTHON_SITE_COUNT];
	struct python_entrance entrances[PYTHON_ENTRANCE_COUNT];
};

/*
 * `site` is as above, and 0 if the sample was taken in the interpreter itself. `frame` is the one
 * that a reading has in the anchor's place.
 */
void python_learn(struct python_lessons *lessons, struct python_codes *codes,
		  const struct locals *locals, uint64_t site, const struct python_frame *frame);
/* It learns from `paths` too. */
struct python_anchor python_find_anchor(struct python_lessons *lessons, struct python_codes *codes,
					const struct locals *locals, uint64_t site,
					const struct python_paths *paths);
/* Whether the interpreter's caller is known to resume generators. */
bool python_resumes(struct python_lessons *lessons, uint64_t caller);
void python_note_entrance(struct python_lessons *lessons, uint64_t caller, bool has_resumed);
