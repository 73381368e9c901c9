/* The events that are times which ringtap measures itself. perf calls them tool events. */
#pragma once

enum time_event {
	TIME_NONE,
	TIME_DURATION,
	TIME_USER,
	TIME_SYSTEM,
	TIME_EVENTS
};

const char *time_event_name(enum time_event event);
/* Ignores case. Returns TIME_NONE for any other name. */
enum time_event time_event_find(const char *name);
