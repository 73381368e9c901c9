/*
 * A session is a tap, a tracker that follows its sideband, and a pool of readers for its samples.
 * Those parts do not know the session. The files that include this header run them in passes.
 *
 * In each pass, the calling thread notes how far every ring is filled, and brings the process table
 * up to date from the sideband. Then the readers, on threads of their own if there are several,
 * unwind the samples and feed their sinks. While they do, nothing else changes.
 */
#pragma once

#include <ringtap/session.h>

#include "capture/pool.h"
#include "capture/spans.h"
#include "capture/unsampled.h"
#include "source/source.h"

/* What decides when a pass is made, and how much it takes. */
struct pacing {
	int poller;
	int ticker;
	int join_timer; /* runs while the joiner watches a thread */
	bool join_timer_runs;
	size_t least_drain;
	bool holds_back; /* the last pass left a ring alone, because it held too little */
	uint64_t held_since;
	bool was_crowded; /* a ring was ever found half full, or was overwritten */
};

/* The first tick comes after so many nanoseconds. False, with errno set, if that fails. */
bool pacing_set_ticker(const struct pacing *pacing, long first);

struct ringtap_session {
	struct ringtap_source source; /* first, so that a source converts to its session */
	struct tap tap;
	struct tracker tracker;
	struct spans spans;
	struct pool pool; /* opened by whoever drains the session */
	struct pool_settings pool_settings;
	struct pacing pacing;

	bool starts_paused;
	size_t aux_snapshot_size;
	uint64_t
		told_until; /* with `only_overwrites`, the end of the history that sinks have had */

	/* For the caller. */
	VECTOR(struct ringtap_event) events;
	struct ringtap_health health;
	struct clock_totals clock_totals; /* as of `health` */
	bool is_read_by_caller;
	bool inline_frames;
	bool source_lines;
	struct metadata metadata; /* the formats of its tracepoints */
};

/* The counts so far, which takes no system call. Losses may be behind. */
struct ringtap_health session_counts(const struct ringtap_session *session);
/* For the end of one file and the start of the next. These return false if memory ran out. */
MUST_CHECK bool session_end_span(struct ringtap_session *session, bool *was_open);
MUST_CHECK bool session_resume_span(struct ringtap_session *session);
/* Has /proc read again, after a sink has shed sideband. */
void session_note_gap(struct ringtap_session *session);
/* Ends sampling for good. A flush then leaves nothing behind. */
MUST_CHECK struct ringtap_error *session_stop(struct ringtap_session *session);

/* drain.c: one pass. With `flush`, it takes every record that the kernel has written. */
MUST_CHECK struct ringtap_error *session_drain(struct ringtap_session *session, bool flush);
/* snapshot.c: a flush, and then what overwrite rings and AUX snapshot rings have gained. */
MUST_CHECK struct ringtap_error *session_snapshot(struct ringtap_session *session);
/* Gives the first sink again all that a new file must know. Returns false if memory ran out. */
MUST_CHECK bool session_retell(struct ringtap_session *session);
/* forget.c: drops the binaries that no thread maps and no reader has noted. */
MUST_CHECK bool session_forget_binaries(struct ringtap_session *session);
