/* Measures: what the weights of an event's samples mean. */
#ifndef RINGTAP_MEASURE_H
#define RINGTAP_MEASURE_H

#include <ringtap/figure.h>
#include <ringtap/recording.h>

/* In place of an event, for a source with waiting time: that and the CPU time together. */
#define RINGTAP_WALL_CLOCK UINT32_MAX

enum ringtap_measure_kind {
	RINGTAP_MEASURE_COUNT, /* of whatever the event counts */
	RINGTAP_MEASURE_CPU_TIME,
	RINGTAP_MEASURE_WAITING_TIME,
	RINGTAP_MEASURE_WALL_TIME,
	RINGTAP_MEASURE_FIELD,	   /* the sum of a field of a tracepoint */
	RINGTAP_MEASURE_INTERVALS, /* see ringtap/interval.h */
};

/* It lives as long as the session or recording that it came from. */
struct ringtap_measure {
	enum ringtap_measure_kind kind;
	const char
		*name; /* such as "count", "CPU time", "sum of FIELD" or "time in system calls" */
	const char *unit; /* "events", "nanoseconds" or the field's name */
	bool is_time;	  /* the unit is nanoseconds */
	bool has_waits;	  /* some samples may be waits, whose number says nothing about time */
};

/* The measure of an event of a session or a recording. */
RINGTAP_API const struct ringtap_measure *ringtap_event_measure(const struct ringtap_event *event);
/* The same by index, which may be RINGTAP_WALL_CLOCK. NULL past the last event. */
RINGTAP_API const struct ringtap_measure *
ringtap_recording_measure(const struct ringtap_recording *recording, uint32_t event);

RINGTAP_API const struct ringtap_measure *ringtap_source_measure(struct ringtap_source *source,
								 uint32_t event);

/* A weight for people, as in "7.52 s" or "1,234". */
RINGTAP_API struct ringtap_figure ringtap_measure_figure(const struct ringtap_measure *measure,
							 uint64_t weight);

#endif
