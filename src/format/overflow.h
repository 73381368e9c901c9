/*
 * Very deep stacks. A sample's chain holds its innermost frames, which every reader shows. The
 * other frames follow the sample's fields, where other tools do not look. Consecutive deep stacks
 * are nearly equal, so only the difference is stored: runaway recursion would otherwise take tens
 * of kilobytes a sample, and soon more than a record holds.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "format/sample.h"

enum {
	INLINE_CHAIN_LIMIT = 512,
	/* Of a longer chain: a marker, and as many frames as perf shows by default. */
	DEEP_CHAIN_PART = 128,
	CHAIN_LIMIT = 64 * 1024,

	OVERFLOW_SERIES_PER_WRITER = 16,
};

/* The last bytes of such a sample. The new frames come just before it, innermost first. */
struct overflow_trailer {
	uint32_t series;
	uint32_t number; /* position in the series; the previous stack has this minus 1 */
	uint32_t new_frames;
	uint32_t shared_frames; /* number of outer frames shared with the previous stack */
};

/* The latest deep stack of a series. All zeros is the initial state. */
struct overflow_series {
	uint32_t number;
	VECTOR(uint64_t) chain;
};

/* How to write a sample whose chain is longer than INLINE_CHAIN_LIMIT. */
struct overflow_plan {
	struct sample inner;
	struct overflow_trailer trailer;
	size_t size;
};

struct overflow_plan overflow_plan(const struct overflow_series *series, uint32_t series_number,
				   const struct sample *sample);
/* Writes plan->size bytes, and advances the series. */
void overflow_encode(struct overflow_series *series, const struct overflow_plan *plan,
		     const struct sample *sample, unsigned char *to);

/*
 * Gives a decoded sample its whole chain, valid until the next call, or else marks it as cut.
 * `all_series` is the reader's state, and starts empty. Returns false if memory ran out.
 */
MUST_CHECK bool overflow_decode(struct map *all_series, struct sample *sample);
void overflow_release(struct map *all_series);
