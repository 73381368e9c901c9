/* Builds the kernel's attrs from a session's options. */
#pragma once

#include <ringtap/session.h>

#include "event/spec.h"

enum {
	STACK_WINDOW_MAX = 65528
};

/*
 * The settings that all events of a session share, so that every record has its time in the same
 * position.
 */
struct sampling {
	const struct ringtap_session_options *options; /* only while the events are planned */
	uint64_t common_fields;			       /* PERF_SAMPLE_* */
	uint64_t frame_mask;			       /* see struct architecture */
	uint64_t register_mask; /* 0 if this architecture cannot be unwound */
	uint64_t frequency;	/* the default, within the kernel's limit */
	clockid_t clock;
	bool inherits;
	bool follows_processes; /* including all their threads and descendants */
};

/*
 * Completes the attr of a sampled event. `leader` is NULL unless the event is a member of a group.
 */
void sampling_configure(const struct sampling *sampling, struct event_spec *spec,
			const struct event_spec *leader);
/* The part of sampling_configure() that decides how the event follows new threads and processes. */
void sampling_choose_reach(const struct sampling *sampling, struct event_spec *spec);
/* Refuses `user_only` together with `kernel_only`. */
struct ringtap_error *sampling_check_levels(const struct ringtap_session_options *options);
/* Applies `user_only` and `kernel_only` to an event that has neither modifier. */
void sampling_choose_levels(const struct ringtap_session_options *options, struct event_spec *spec);
/* The attr of a dummy event, which counts nothing and only carries other records. */
struct perf_event_attr sampling_carrier(const struct sampling *sampling);

/* Estimates of an event's load, for sizing rings and choosing the number of readers. */
uint64_t sampling_rate(const struct perf_event_attr *attr);
size_t sampling_record_size(const struct perf_event_attr *attr);

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
/* The nanoseconds between two samples of a clock, or 0 for another event. */
uint64_t sampling_clock_period(const struct perf_event_attr *attr);
/* Whether its samples carry enough of a stack to be large. */
bool sampling_has_window(const struct perf_event_attr *attr);
