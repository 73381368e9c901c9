/*
 * Intervals: the time from an opening event to its closing one, such as a system call. A query
 * pairs the two, and delivers one sample that weighs the interval's nanoseconds. Its innermost
 * frame is a label such as "[fsync]".
 *
 *	ringtap_events_add_intervals(events, &options);		(for a session)
 *	ringtap_query_set_intervals(query, &options);
 *
 * An interval comes when it ends. Those that are still open come at the end of a recording, or with
 * a read of a session that reaches past RINGTAP_REACH_SETTLED. Samples of other events pass as
 * they are.
 */
#ifndef RINGTAP_INTERVAL_H
#define RINGTAP_INTERVAL_H

#include <ringtap/events.h>
#include <ringtap/query.h>

enum ringtap_interval_kind {
	RINGTAP_INTERVAL_NONE,
	RINGTAP_INTERVAL_SYSTEM_CALL,
	/* From a wake-up or a preemption until the thread runs. A session needs `switch_events`. */
	RINGTAP_INTERVAL_CPU_WAIT,
	RINGTAP_INTERVAL_LOCK_WAIT, /* on a futex, or for a lock of the kernel */
	RINGTAP_INTERVAL_VM_EXIT,   /* until the virtual CPU enters its guest again */
	RINGTAP_INTERVAL_VM_PORT,   /* the exits that access a port, named by that */
	RINGTAP_INTERVAL_VM_MEMORY, /* likewise for memory-mapped I/O */
};

struct ringtap_interval_options {
	size_t size;
	enum ringtap_interval_kind kind;
	/*
	 * Only these system calls, as "fsync,open*,%file". The classes are %file, %desc and
	 * %net: calls on paths, descriptors and sockets. A leading ! means all others.
	 */
	const char *calls;
	uint64_t least_duration; /* in nanoseconds */
	bool only_failures;
	bool leaves_out_self; /* of a session, the intervals of the calling process */
	/*
	 * For waits for a CPU, if the target is not the whole machine: watch every CPU for timers
	 * and other programs that wake it. Nothing is kept of other wake-ups, or of a waker's
	 * memory.
	 */
	bool outside_wakers;
	bool no_paths; /* record neither the paths of calls nor what descriptors stand for */
	/* Leave out only the latter, as the target lacks some threads or CPUs of its processes. */
	bool no_descriptors;
};

/*
 * Adds the tracepoints that make such intervals. Those whose stacks matter follow the session's
 * `call_graph`. Where tracepoints hold no paths, it defines the kprobe ringtap:path in tracefs
 * until the list is freed.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_events_add_intervals(struct ringtap_events *events,
			     const struct ringtap_interval_options *options);
/* Call this before the first read. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_query_set_intervals(struct ringtap_query *query,
			    const struct ringtap_interval_options *options);

enum ringtap_interval_state {
	RINGTAP_INTERVAL_WHOLE,
	/*
	 * These two weigh nothing. The other end was lost, lies outside the recording, or never
	 * came, as for exit(). Two ends with a loss between them give one of each.
	 */
	RINGTAP_INTERVAL_NO_START,
	RINGTAP_INTERVAL_NO_END,
	RINGTAP_INTERVAL_OPEN, /* it still goes on, and weighs what it has lasted so far */
};

/* Its sample's `time` is its start, or its end if it has no start. The `period` is its length. */
struct ringtap_interval {
	enum ringtap_interval_kind kind;
	enum ringtap_interval_state state;
	/* Such as "fsync", "runnable", "queue_lock", "HLT" or "0x3f8 write". */
	const char *name;
	const char *type; /* of a lock, such as "mutex" or "kernel spinlock"; otherwise "" */
	int32_t owner;	  /* the process in which a futex has that name; otherwise -1 */
	int32_t vcpu;	  /* -1 if there is none, or it is not known */
	bool is_idle;	  /* the futex is a condition, a semaphore, a barrier or a thread's end */
	int32_t error;	  /* the errno of a system call that failed; otherwise 0 */
	int64_t result;	  /* of a system call that ended */
	/* Of a wait for a CPU: the run and the sleep before it, or 0 if none is known. */
	uint64_t ran;
	uint64_t slept;
	/* The wake-up that began such a wait, with the waker's thread and stack; or NULL. */
	const struct ringtap_sample *waker;
	bool is_woken_by_interrupt; /* the waker's thread only happened to be running */
};

/* NULL for a sample that is no interval. It lives as long as the sample, and its names as long as
 * the query. */
RINGTAP_API const struct ringtap_interval *
ringtap_sample_interval(const struct ringtap_sample *sample);

/* A system call in words, as in C. Paths are in quotes, and escaped as by ringtap_printable(). */
struct ringtap_call_text {
	const char *arguments[7]; /* such as "O_RDONLY|O_CLOEXEC" and "3</etc/hosts>"; then NULL */
	const char *result;	  /* such as "0" or "-1 ENOENT"; "?" if it has none */
};

/* `sample` is a system call's. The result is valid until the next call for that query. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_interval_call_text(const struct ringtap_sample *sample,
			   const struct ringtap_call_text **text);
/* A name such as "ENOENT" for an interval's error, or NULL. */
RINGTAP_API const char *ringtap_interval_error_name(int32_t error);

#endif
