/*
 * What a recording of waits needs besides context switches: when it began and ended, and where the
 * threads stood that were blocked by then. Without those, a thread that never wakes has no time.
 * A recording of tracepoints has the same spans, so that no interval is made across a gap.
 * The notes join the tracker's records. Functions return false if memory ran out.
 */
#pragma once

#include "capture/reader.h"

/* Set the first two fields, and leave the rest zero. */
struct spans {
	const struct tap *tap;
	struct tracker *tracker;

	struct buffer notes; /* until the next pass */
	bool is_open;
	bool owes_census;
	uint64_t lost_since; /* when records began to be lost, or 0 */
	uint64_t records_lost;
	bool was_crowded;     /* at the last pass, during which a ring may have filled */
	uint64_t pass_before; /* when the pass before the last began */
	uint64_t records_shed;
	uint64_t since; /* when the span began, or the last snapshot was taken */
	uint64_t noted; /* the time of the latest note */
};

/* Call the first after context switches are enabled, and the second before they are disabled. */
MUST_CHECK bool spans_begin(struct spans *spans, uint64_t time);
MUST_CHECK bool spans_end(struct spans *spans, uint64_t time);
/*
 * For each pass, while its batches are open and before its sideband is collected. `shed` is the
 * number of records that sinks have refused so far. A loss ends the span, and a new one begins when
 * it is over.
 */
MUST_CHECK bool spans_check_losses(struct spans *spans, uint64_t now, bool is_crowded,
				   uint64_t shed);
/* For each pass, once the process table is up to date. The reader unwinds blocked threads. */
MUST_CHECK bool spans_follow(struct spans *spans, struct reader *reader, uint64_t now);
/* Overwrite rings hold a span of their own in each snapshot. They reach back to `oldest`. */
MUST_CHECK bool spans_note_snapshot(struct spans *spans, struct reader *reader, uint64_t oldest,
				    uint64_t now);
