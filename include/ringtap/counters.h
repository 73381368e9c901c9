/*
 * Counters: events that are only counted. They have no rings, and cost nothing until they are read.
 */
#ifndef RINGTAP_COUNTERS_H
#define RINGTAP_COUNTERS_H

#include <ringtap/session.h>

struct ringtap_counters;

/*
 * The options that apply are the log, the events, the target, `no_inherit`, `starts_paused`,
 * `user_only`, `kernel_only` and `allow_unsupported`. The others are for sampling, and the log gets
 * a notice if any is set. Counting begins at once, or for a command with its exec().
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_open(const struct ringtap_session_options *options,
		      struct ringtap_counters **counters);
RINGTAP_API void ringtap_counters_close(struct ringtap_counters *counters);

RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_enable(struct ringtap_counters *counters, bool enabled);

/* One event's total over the whole target, since it was opened. */
struct ringtap_count {
	const char *name;
	uint64_t value;
	/*
	 * Nanoseconds. With more events than the CPU has counters, each runs only some of the time.
	 */
	uint64_t time_enabled;
	uint64_t time_running;
	const struct perf_event_attr
		*attr;	   /* as it was opened; read no more than attr->size bytes */
	bool is_supported; /* otherwise the numbers are 0 */
	int32_t cpu;	   /* -1 for the total */
	/* As sysfs has them: `value` times `scale` is an amount of `unit`, such as "Joules". */
	double scale;	  /* 1 for a plain count */
	const char *unit; /* "" for a plain count */
	/* The value is a present level, such as a cache's occupancy, and no running total. */
	bool is_snapshot;
	/* A package's CPUs share the counter. One reports it, and the others' numbers are 0. */
	bool is_per_package;
};

/* Reads an event now. The result is valid until it is read again, and NULL past the last. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_read(struct ringtap_counters *counters, uint32_t index,
		      const struct ringtap_count **count);
/*
 * The same for one CPU of a target of CPUs or cgroups: the first from `least_cpu` on that counts
 * the event. The result is NULL if there is none.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_read_cpu(struct ringtap_counters *counters, uint32_t index, int32_t least_cpu,
			  const struct ringtap_count **count);

#endif
