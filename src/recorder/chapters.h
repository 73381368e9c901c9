/* Deciding where a file's chapters end, and gathering their digests: see format/chapter.h. */
#pragma once

#include "capture/pool.h"
#include "recorder/file_sink.h"

/* What it takes to end a chapter. The writer frees it. */
struct chapter {
	struct buffer digest; /* not yet packed */
	struct tally tally;
};

struct chapters {
	bool are_kept;
	uint64_t began;			 /* the bytes that the sinks had taken by then */
	VECTOR(uint64_t) samples_before; /* by event */
};

/* Whether a reader can do without the samples of other times. */
bool chapters_suit(const struct tap *tap);
/* Takes the digests from the readers' sinks, which are file sinks. NULL if memory ran out. */
struct chapter *chapters_end_one(struct chapters *chapters, struct pool *pool);
void chapter_free(struct chapter *chapter);
