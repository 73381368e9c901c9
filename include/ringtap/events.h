/* Lists of events to record. */
#ifndef RINGTAP_EVENTS_H
#define RINGTAP_EVENTS_H

#include <linux/perf_event.h>
#include <ringtap/error.h>

struct ringtap_events;

enum ringtap_call_graph {
	RINGTAP_CALL_GRAPH_DEFAULT, /* unwound for clock and hardware events, none for others */
	RINGTAP_CALL_GRAPH_NONE,
	RINGTAP_CALL_GRAPH_DWARF, /* unwound from a copy of the stack */
	RINGTAP_CALL_GRAPH_FP,	  /* followed by the kernel, through frame pointers */
};

RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_events_new(struct ringtap_events **events);
RINGTAP_API void ringtap_events_free(struct ringtap_events *events);

/*
 * Adds events in perf's syntax, such as "cycles:u,sched:sched_switch". After an error, the list is
 * as it was.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_events_add(struct ringtap_events *events,
								   const char *text);
/*
 * Adds one event, which reports call `name`. The attr says what to count and may give a period; a
 * session adds the rest. As for the kernel, a size of 0 means PERF_ATTR_SIZE_VER0.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_events_add_attr(struct ringtap_events *events, const struct perf_event_attr *attr,
			const char *name);
/*
 * Has the kernel filter the tracepoints or the hardware trace of the latest addition, on top of any
 * earlier filter. The kernel judges the text when a session opens.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_events_set_filter(struct ringtap_events *events, const char *filter);

enum ringtap_event_kind {
	RINGTAP_EVENT_HARDWARE,
	RINGTAP_EVENT_CACHE,
	RINGTAP_EVENT_SOFTWARE,
	RINGTAP_EVENT_PMU,
	RINGTAP_EVENT_PROBE, /* breakpoints too; these names are forms to fill in */
	RINGTAP_EVENT_TRACEPOINT,
	RINGTAP_EVENT_TIME, /* duration_time, user_time and system_time, which only counters take */
	RINGTAP_EVENT_VENDOR, /* the names that libpfm4 has for this processor's events */
};

/* `detail` is another name for it, or what it stands for, or "". Both last for the call. */
typedef void ringtap_offer_fn(void *context, const char *name, const char *detail);

/*
 * Calls `visit` for each event of that kind that this machine offers. Tracepoints that this user
 * can list but not record are visited, and then give an error that says what is missing.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_events_offered(enum ringtap_event_kind kind, ringtap_offer_fn *visit, void *context);

#endif
