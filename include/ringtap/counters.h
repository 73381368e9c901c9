/*
 * Counters: events that are only counted. They have no rings, and cost nothing until they are read.
 */
#ifndef RINGTAP_COUNTERS_H
#define RINGTAP_COUNTERS_H

#include <ringtap/session.h>

struct ringtap_counters;

/*
 * The options that apply are the log, the events, the target, `no_inherit`, `starts_paused`,
 * `user_only`, `kernel_only`, `allow_unsupported` and `per_thread`. The others are for sampling,
 * and the log gets a notice if any is set. Counting begins at once, or for a command with its
 * exec().
 *
 * With `per_thread`, the threads that the target has now can be read one by one, and the CPUs "all"
 * stand for every thread of the machine.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_open(const struct ringtap_session_options *options,
		      struct ringtap_counters **counters);
RINGTAP_API void ringtap_counters_close(struct ringtap_counters *counters);

RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_enable(struct ringtap_counters *counters, bool enabled);
/*
 * Gives the events user_time and system_time the nanoseconds that wait4() reported for the command.
 * Without this, they stay at their last reading once the command has been reaped.
 */
RINGTAP_API void ringtap_counters_command_ended(struct ringtap_counters *counters,
						uint64_t user_time, uint64_t system_time);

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
	const char *thread_name; /* as it was when the counters opened; "" for the total */
	int32_t tid;		 /* -1 for the total */
	/*
	 * It is duration_time, user_time or system_time, which take no counter. A process's CPU
	 * time can be read only until it is reaped.
	 */
	bool is_time;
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
/*
 * The same for one thread of counters with `per_thread`, and for those that it has started since.
 * `thread` counts from 0, in the order of their ids. The result is NULL past the last, and for
 * duration_time.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_counters_read_thread(struct ringtap_counters *counters, uint32_t index, uint32_t thread,
			     const struct ringtap_count **count);

enum ringtap_cpu_level {
	RINGTAP_CPU_NODE,
	RINGTAP_CPU_SOCKET,
	RINGTAP_CPU_DIE,  /* within its socket */
	RINGTAP_CPU_CORE, /* within its die */
};

/* The number that sysfs gives the node, socket, die or core of a CPU, or 0 if it gives none. */
RINGTAP_API int32_t ringtap_cpu_position(int32_t cpu, enum ringtap_cpu_level level);

#endif
