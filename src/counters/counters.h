/* A set of counters, which counters.c opens and controls, and read.c reads. */
#pragma once

#include <ringtap/counters.h>

#include "counters/stopwatch.h"
#include "event/event_set.h"

struct counted_thread {
	int32_t tid;
	char name[64]; /* a kernel thread's can be longer than a program's */
};

struct ringtap_counters {
	struct target target;
	bool follows_tasks; /* otherwise its descriptors are those of CPUs or cgroups */
	/* Each event's descriptors are in the order of their tasks, and then of their CPUs. */
	struct event_set set;
	VECTOR(struct station) stations;
	VECTOR(struct counted_thread) threads; /* with `per_thread`, in the order of their ids */
	struct stopwatch stopwatch;
	VECTOR(struct ringtap_count) counts;
};
