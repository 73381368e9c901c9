/*
 * A reader takes the samples of some stations through the unwinder to its sink.
 */
#pragma once

#include "capture/merge.h"
#include "capture/sink.h"
#include "capture/tracker.h"
#include "format/chapter.h"
#include "runtime/runtimes.h"
#include "symbol/locations.h"
#include "unwind/unwinder.h"

struct reader {
	const struct tap *tap;
	const struct process_table *processes;
	struct tracker *tracker;   /* whose outbox the first reader delivers; NULL in the others */
	VECTOR(uint32_t) stations; /* their indexes */
	int node;		   /* where its memory belongs, or -1 */

	/* Set by whoever drains the session. */
	const struct sink_operations *operations;
	void *sink;
	struct locations *locations; /* gathers every place that it keeps a sample of; or NULL */

	struct fresh_places fresh; /* on their way there */

	struct merge merge;
	struct buffer note; /* the last that it made */
	struct unwinder *unwinder;
	struct runtimes *runtimes;    /* or NULL */
	struct map told;	      /* the managed addresses that the sink has had notes of */
	struct map first_sources;     /* see is_duplicate() */
	struct map redundant_sources; /* likewise */
	bool found_redundant;
	id_list strangers; /* processes that the table does not know */
	bool aux_was_truncated;
	bool ran_out_of_memory;

	struct ringtap_health counts; /* with `lost` as the rings have reported it */
	uint64_t *samples_by_event;
	struct tally tally; /* since whoever drains the session last cleared it */
};

/* `joiner` and `runtimes` may be NULL. Returns false if memory ran out. */
MUST_CHECK bool reader_prepare(struct reader *reader, bool joins, struct joiner *joiner,
			       struct runtimes *runtimes);
void reader_release(struct reader *reader);
/*
 * Gives it an empty `locations`, in place of any that the caller has taken. False without memory.
 */
MUST_CHECK bool reader_renew_locations(struct reader *reader);
/* Brings `locations` up to date. */
void reader_settle_locations(struct reader *reader);
/*
 * Takes the open batches of its rings up to the horizon, and the sideband with it if it is first.
 */
void reader_read(struct reader *reader, uint64_t horizon);
/* Takes everything in its merge up to the horizon. The caller ends the merge. */
void reader_read_merge(struct reader *reader, uint64_t horizon);
