/*
 * Measures the time events of a set of counters: the time for which they are enabled, and the
 * target's CPU time in it. CPU time comes from /proc or a cgroup's files, in the kernel's ticks.
 */
#pragma once

#include "event/time_event.h"
#include "target/target.h"

/* In nanoseconds. */
struct cpu_time {
	uint64_t user;
	uint64_t system;
};

/* The CPU time of one part of the target. */
struct account {
	int32_t id;		 /* a pid, a tid, a CPU, or a cgroup's descriptor */
	struct cpu_time latest;	 /* the kernel's figures, at their highest so far */
	struct cpu_time counted; /* their growth while the stopwatch ran */
};

enum account_kind {
	ACCOUNT_NONE,
	ACCOUNT_THREAD,
	ACCOUNT_PROCESS,
	ACCOUNT_FAMILY, /* a process and its descendants */
	ACCOUNT_CPU,
	ACCOUNT_CGROUP
};

/* All zeros is stopped, and measures only the duration. */
struct stopwatch {
	enum account_kind kind;
	VECTOR(struct account) accounts; /* in the order of their ids */
	bool is_running;
	bool is_final;	   /* the command has been reaped, so its pid may be another's */
	uint64_t started;  /* when it last began to run */
	uint64_t duration; /* of its earlier runs */
	uint64_t updated;  /* when the accounts were last read */
};

/*
 * Makes it measure CPU time too, unless the kernel keeps none for such a target. With `threads`,
 * it measures each of those. The target must outlive it. These return false if memory ran out.
 */
MUST_CHECK bool stopwatch_watch(struct stopwatch *watch, const struct target *target,
				const id_list *threads, bool inherits);
MUST_CHECK bool stopwatch_run(struct stopwatch *watch, bool runs);
/* Reads the accounts, unless that was done less than a tick ago. */
MUST_CHECK bool stopwatch_update(struct stopwatch *watch);
/* Closes the one account of a command with its total. */
void stopwatch_settle(struct stopwatch *watch, struct cpu_time total);

/* In nanoseconds, as of the last update, for the account `id` or with -1 for all. */
uint64_t stopwatch_read(const struct stopwatch *watch, enum time_event event, int32_t id);
void stopwatch_release(struct stopwatch *watch);
