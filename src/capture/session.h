/*
 * The inside of a session, for the files of this folder.
 *
 * Work comes in passes. In each, the calling thread notes how far every ring is filled, and brings
 * the process table up to date from the sideband. Then the readers, on threads of their own if
 * there are several, unwind the samples and feed their sinks. While they do, nothing else changes.
 */
#pragma once

#include <ringtap/session.h>

#include "capture/reader.h"
#include "capture/spans.h"
#include "target/target.h"
#include "capture/tracker.h"
#include "event/event_set.h"
#include "event/sampling.h"
#include "event/trace_clock.h"
#include "tracepoint/catalog.h"
#include "symbol/symbolizer.h"

struct ringtap_session {
	/* Its pointers are stale once the session is open. */
	struct ringtap_session_options options;
	struct log log;
	struct sampling sampling;
	int64_t clock_offset;		/* of this time namespace from the kernel's own */
	struct trace_clock trace_clock; /* open if it is the session's clock */
	int poller;
	int ticker;
	int join_timer; /* runs while the joiner watches a thread */
	bool join_timer_runs;

	struct target target;
	struct ring_set rings;
	/*
	 * The event that carries the sideband, those that were asked for, and any others of ours.
	 */
	struct event_set set;
	VECTOR(struct ringtap_event) events;
	struct map events_by_id; /* id -> index in `set` + 1 */
	bool only_overwrites;	 /* so there is no call for sideband until a snapshot */
	bool needs_no_work;	 /* samples are kept as they are */

	struct binary_store *binaries;
	struct process_table processes;
	struct tracker tracker;
	struct spans spans;
	struct joiner *joiner; /* NULL if no stack is to be completed from memory */
	struct crew crew;      /* assembled by whoever drains the session */
	bool is_read_by_caller;
	struct symbolizer *symbolizer; /* for the caller; made by the first read that lacks one */
	struct metadata metadata;      /* for the caller, and only if there are tracepoints */
	struct tracepoint_catalog tracepoints;

	uint64_t horizon; /* all records up to this time have been delivered */
	/* With `only_overwrites`, the end of the history that sinks have had. */
	uint64_t told_until;
	bool holds_back; /* the last pass left a ring alone, because it held too little */
	uint64_t held_since;
	bool was_crowded; /* a ring was ever found half full, or was overwritten */
	bool is_stopped;
	struct ringtap_health health;
};

enum {
	SIDEBAND_EVENT = 0,
	FIRST_EVENT = 1
};

static inline struct open_event *session_event(const struct ringtap_session *session, size_t index)
{
	return &session->set.events.items[FIRST_EVENT + index];
}

/* Mappings of data give addresses their names, and are where perf looks for unwind tables. */
static inline bool session_follows_data(const struct ringtap_session *session)
{
	return session->options.sample_fields & PERF_SAMPLE_ADDR || session->options.no_unwind;
}

/* The time that the kernel would stamp on a record now. */
uint64_t session_now(const struct ringtap_session *session);

/* setup.c: makes the event set and maps the rings. */
MUST_CHECK struct ringtap_error *session_plan(struct ringtap_session *session,
					      const struct ringtap_session_options *options);
/* ring_plan.c: the second half of that. */
MUST_CHECK struct ringtap_error *session_plan_rings(struct ringtap_session *session);
/* The sum of the readers' counts, which takes no system call. Losses may be behind. */
struct ringtap_health session_counts(const struct ringtap_session *session);
/* Makes the ids of all descriptors known. Returns false if memory ran out. */
MUST_CHECK bool session_index_events(struct ringtap_session *session);

/* drain.c: one pass. With `flush`, it takes every record that the kernel has written. */
MUST_CHECK struct ringtap_error *session_drain(struct ringtap_session *session, bool flush);
/* Ends sampling for good. A flush then leaves nothing behind. */
MUST_CHECK struct ringtap_error *session_stop(struct ringtap_session *session);
/* snapshot.c: a flush, and then what overwrite rings and AUX snapshot rings have gained. */
MUST_CHECK struct ringtap_error *session_snapshot(struct ringtap_session *session);
/* Tells the first sink of all threads and mappings again, from that time on. */
MUST_CHECK bool session_tell_history(struct ringtap_session *session, uint64_t since);
/* Drops what no known thread maps and no reader has noted. No other thread may be using them. */
MUST_CHECK bool session_forget_binaries(struct ringtap_session *session);
