/* Several runs of records, each in time order, read as one. Nothing is copied. */
#pragma once

#include "base/vector.h"
#include "format/records.h"
#include "ring/ring.h"

/* A ring's open batch, or else one span. */
struct feed {
	struct ringtap_ring *ring;
	struct ringtap_span span;
	int cpu;
	size_t taken; /* bytes */
	const struct perf_event_header *record;
	uint64_t time;
};

/* All zeros but for the layout is an empty merge. */
struct merge {
	const struct layout *layout; /* every record keeps its time where this says */
	VECTOR(struct feed) feeds;
	VECTOR(struct feed *) heap; /* oldest first; of two with one time, the one added first */
	bool top_is_taken;
};

/* Makes room for that number of feeds, so that merge_add() cannot fail. */
MUST_CHECK bool merge_reserve(struct merge *merge, size_t feeds);
void merge_release(struct merge *merge);

void merge_add(struct merge *merge, struct feed given);
/* The feed whose `record` is the oldest of all, or NULL if none is as old as `horizon`. */
const struct feed *merge_next(struct merge *merge, uint64_t horizon);
/* Hands what was taken back to each ring, and empties the merge. */
void merge_end(struct merge *merge);
