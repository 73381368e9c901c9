#include "source/measure.h"

#include "event/sampling.h"

const struct ringtap_measure *measure_of_kind(enum ringtap_measure_kind kind)
{
	static const struct ringtap_measure measures[] = {
		{ RINGTAP_MEASURE_COUNT, "count", "events", false, false },
		{ RINGTAP_MEASURE_CPU_TIME, "CPU time", "nanoseconds", true, false },
		{ RINGTAP_MEASURE_WAITING_TIME, "waiting time", "nanoseconds", true, true },
		{ RINGTAP_MEASURE_WALL_TIME, "wall time", "nanoseconds", true, true },
	};

	return &measures[kind];
}

const struct ringtap_measure *ringtap_event_measure(const struct ringtap_event *event)
{
	if (event->field_measure)
		return event->field_measure;
	if (event->is_waiting)
		return measure_of_kind(RINGTAP_MEASURE_WAITING_TIME);
	return measure_of_kind(attr_is_clock(event->attr) ? RINGTAP_MEASURE_CPU_TIME
							  : RINGTAP_MEASURE_COUNT);
}

const struct ringtap_measure *ringtap_source_measure(struct ringtap_source *source, uint32_t event)
{
	if (event == RINGTAP_WALL_CLOCK)
		return measure_of_kind(RINGTAP_MEASURE_WALL_TIME);
	const struct ringtap_event *found = ringtap_source_event(source, event);

	return found ? ringtap_event_measure(found) : NULL;
}

struct ringtap_figure ringtap_measure_figure(const struct ringtap_measure *measure, uint64_t weight)
{
	return measure->is_time ? ringtap_figure_duration(weight) : ringtap_figure_count(weight);
}
