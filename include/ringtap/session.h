/*
 * Sessions: events that are open on a target, their rings, and all that it takes to deliver their
 * records in time order with whole stacks.
 */
#ifndef RINGTAP_SESSION_H
#define RINGTAP_SESSION_H

#include <ringtap/command.h>
#include <ringtap/events.h>
#include <ringtap/source.h>

struct ringtap_session;

/* Which rings are read together. */
enum ringtap_grouping {
	RINGTAP_GROUPING_DEFAULT,
	RINGTAP_GROUPING_ALL,
	RINGTAP_GROUPING_CPU,
	RINGTAP_GROUPING_CORE,
	RINGTAP_GROUPING_PACKAGE,
	RINGTAP_GROUPING_NODE,
};

/* Nothing that these point to is used after ringtap_session_open() returns. */
struct ringtap_session_options {
	size_t size;
	ringtap_log_fn *log;
	void *log_context;

	/* NULL or empty for cycles, or cpu-clock where there is no PMU. */
	const struct ringtap_events *events;
	/* Events that ask for a snapshot when they occur, and are not delivered. */
	const struct ringtap_events *triggers;

	/*
	 * The target is one of these. `cpus` alone is every thread on them, and narrows any of
	 * the others.
	 */
	bool self; /* the calling process */
	const struct ringtap_command *command;
	const char *pids;    /* as "12,40" */
	const char *tids;    /* likewise */
	const char *user;    /* a name or a number */
	const char *cgroups; /* as "a,b/c", below the root of the hierarchy */
	const char *cpus;    /* as "0,2-3", or "all" */
	bool per_thread;     /* a ring for each thread, which rules out following new ones */
	bool no_inherit;     /* leave out new threads, and the target's descendants */

	/* For events that do not say. The default is 4000 Hz, and every hit of a tracepoint. */
	uint64_t frequency;
	uint64_t period;
	enum ringtap_call_graph call_graph;
	uint32_t stack_window; /* in bytes; by default the most that the rings can afford */
	bool no_unwind;	       /* deliver registers and raw stacks */
	bool no_join;	       /* never complete a stack that outgrows its window */
	bool overwrite;	       /* keep the latest samples until a snapshot is taken */
	bool user_only;	       /* as the modifier u does */
	bool kernel_only;      /* as the modifier k does */

	/* What frames have besides function names. Both take DWARF, and so time. */
	bool inline_frames;
	bool source_lines;

	uint64_t sample_fields; /* further PERF_SAMPLE_* bits */
	uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_* bits; 0 for no branches */
	bool switch_events;
	bool off_cpu; /* also sample where threads wait, and for how long */
	bool starts_paused;
	bool has_clock; /* otherwise CLOCK_MONOTONIC */
	int32_t clock;

	/* Powers of two. By default they follow the rate, the CPUs and the locked-memory limit. */
	size_t ring_pages;
	size_t aux_pages;
	bool aux_snapshots;	  /* AUX data is overwritten until a snapshot is taken */
	size_t aux_snapshot_size; /* the most that one snapshot takes from a ring */
	size_t least_drain; /* leave rings that hold fewer bytes, for up to a third of a second */
	/* For a recorder. */
	enum ringtap_grouping readers; /* a thread reads each group; by default as the rate needs */
	enum ringtap_grouping affinity; /* each group is read on its CPUs, into its node's memory */
	/* For counters. */
	bool allow_unsupported; /* a hardware event that this machine lacks is no error */
	/* For a session again. */
	uint64_t no_runtimes; /* if not 0, stacks have no frames of Python, Java and the like */
};

/* Opens everything. Sampling begins with ringtap_session_start(). */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_session_open(const struct ringtap_session_options *options,
		     struct ringtap_session **session);
RINGTAP_API void ringtap_session_close(struct ringtap_session *session);

/* Call this once, before ringtap_command_run(). A command is sampled from its exec() on. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_session_start(struct ringtap_session *session);
/*
 * Pauses or resumes the event with that name, or all of them for NULL. Threads and mappings are
 * followed all the while.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_session_enable(struct ringtap_session *session, const char *event, bool enabled);

/* Polls readable when there is work, and ten times a second. Drain the session whenever it does. */
RINGTAP_API int ringtap_session_fd(const struct ringtap_session *session);

/* The record lies in its ring, and is valid during the call. The ring fills meanwhile. */
typedef void ringtap_record_fn(void *context, const struct ringtap_record *record);

/*
 * Delivers records in time order, on the calling thread, and never waits for more. `visit` may
 * name samples and add them to a profile, but not read or close the session. A session is drained
 * either by this or by a recorder.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_session_read(struct ringtap_session *session, enum ringtap_reach reach,
		     ringtap_record_fn *visit, void *context);

/* The session as a source. Reading that is the same as ringtap_session_read(). */
RINGTAP_API struct ringtap_source *ringtap_session_source(struct ringtap_session *session);

/*
 * Frees all names, and all that is known of programs that have ended. Whoever reads a session for
 * days calls this every few minutes. It ends the life of every frame but a graph's, and a profile
 * can then only be freed. It does nothing to a recorder's session.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_session_forget(struct ringtap_session *session);

/* Whether every thread that was attached to has exited, and all that they started. */
RINGTAP_API bool ringtap_session_ended(const struct ringtap_session *session);
/* Whether a trigger has occurred since the last call. */
RINGTAP_API bool ringtap_session_triggered(struct ringtap_session *session);

/* NULL past the last. Both results point into the session, and are current as of these calls. */
RINGTAP_API const struct ringtap_event *ringtap_session_event(struct ringtap_session *session,
							      uint32_t index);
RINGTAP_API const struct ringtap_health *ringtap_session_health(struct ringtap_session *session);

#endif
