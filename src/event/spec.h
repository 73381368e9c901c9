/* An event as it was asked for, before anything is opened. */
#pragma once

#include <ringtap/events.h>

#include "event/count_unit.h"
#include "event/cpu_set.h"
#include "event/time_event.h"

/* An event's encoding for a PMU that serves only some CPUs, as on a hybrid processor. */
struct event_variant {
	uint32_t type;
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
	cpu_set cpus;
};

enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO
};

/* It owns all that it points to. */
struct event_spec {
	char *name;
	/*
	 * What to count, and whatever its modifiers and terms set: exclusions, precision, a period
	 * or frequency, further sample_type bits and so on. The session adds the rest.
	 */
	struct perf_event_attr attr;
	/*
	 * If there are variants, the event opens only on their CPUs, with their type and configs.
	 */
	VECTOR(struct event_variant) variants;
	struct count_unit count_unit;
	enum time_event time; /* if it is one, it is never opened */

	bool follows_leader; /* it is in the group of the event before it */
	bool chose_levels;   /* its modifiers say whether to count the kernel: never fall back */
	bool wants_most_precise;
	bool is_default;     /* the user named no event, so a clock may replace it */
	bool is_lone_cycles; /* a clock may replace it if there is no hardware counter */
	bool has_aux;	     /* its PMU writes to an AUX ring */
	bool is_hardware;    /* a core PMU counts it */
	/*
	 * It is opened per CPU instead of being inherited, so it also sees tasks outside the
	 * target.
	 */
	bool follows_frame_pointers; /* its stacks are the kernel's chains */
	bool sees_all_tasks;
	/* If not 0, it is a wake-up that sees all tasks, with the woken one's id at this offset. */
	uint32_t woken_at;
	enum ringtap_call_graph call_graph;
	uint32_t stack_window;
	enum choice overwrite;

	char *filter;
	char *probe;  /* a uprobe's path or a kprobe's symbol, for config1 to point to */
	char *pmu;    /* the PMU's name in sysfs, where it was named */
	char *system; /* of a tracepoint */
	char *format; /* a tracepoint's format file */
};

struct ringtap_events {
	VECTOR(struct event_spec) specs;
	size_t last_added; /* the index of the first spec of the latest addition */
	char *path_probe;  /* see path_probe.h; NULL unless the list has defined it */
};

/* Returns false if memory ran out. Release `to` even then. */
MUST_CHECK bool event_spec_copy(struct event_spec *to, const struct event_spec *from);
void event_spec_release(struct event_spec *spec);

/* Whether the event's PMU, such as msr or power, cannot tell the kernel from user space. */
static inline bool event_is_outside_core(const struct event_spec *spec)
{
	return spec->pmu && spec->attr.type >= PERF_TYPE_MAX && !spec->is_hardware &&
	       !spec->has_aux && !spec->probe;
}

/* Whether it is a tracepoint that is never hit in user space, as system calls and uprobes are. */
static inline bool event_is_kernel_tracepoint(const struct event_spec *spec)
{
	const char *system = spec->system;

	return system && strcmp(system, "syscalls") != 0 && strcmp(system, "uprobes") != 0 &&
	       !starts_with(system, "probe_") && !starts_with(system, "sdt_");
}

/* Adds a spec of zeros. Returns NULL if memory ran out; any addition moves the specs. */
struct event_spec *events_append(struct ringtap_events *events);
/*
 * Commits an addition that began at the index `first`, or undoes it after an error. Returns the
 * error.
 */
MUST_CHECK struct ringtap_error *events_settle(struct ringtap_events *events, size_t first,
					       struct ringtap_error *error);
/* Adds the event that is recorded when none is named. */
MUST_CHECK struct ringtap_error *events_add_default(struct ringtap_events *events);

/* For AUTO(). */
static inline void release_events(struct ringtap_events **events)
{
	ringtap_events_free(*events);
}
