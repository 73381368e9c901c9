#include "export/subject.h"

#include "profile/profile.h"
#include "source/measure.h"

static uint64_t period_of(const struct ringtap_event *event)
{
	const struct ringtap_measure *measure = ringtap_event_measure(event);

	if (measure->has_waits || measure->kind == RINGTAP_MEASURE_FIELD)
		return 0;
	if (!event->attr->freq)
		return event->attr->sample_period;
	return measure->is_time && event->attr->sample_freq ? SECOND / event->attr->sample_freq : 0;
}

struct subject subject_of(const struct ringtap_profile *profile,
			  const struct ringtap_export_options *options)
{
	const struct ringtap_recording *recording = options->recording;
	const bool is_wall = options->event == RINGTAP_WALL_CLOCK;
	const uint32_t index = is_wall ? 0 : options->event;
	const struct ringtap_event *event = recording ? ringtap_recording_event(recording, index)
					    : profile->source && !options->live_event
						    ? ringtap_source_event(profile->source, index)
						    : options->live_event;
	struct subject subject = { .measure = measure_of_kind(RINGTAP_MEASURE_COUNT),
				   .date = options->start_time };

	if (event) {
		subject.measure = ringtap_event_measure(event);
		subject.event = event->name;
		subject.period = period_of(event);
	}
	if (is_wall)
		subject.measure = measure_of_kind(RINGTAP_MEASURE_WALL_TIME);
	if (recording && !subject.date)
		subject.date = ringtap_recording_info(recording)->date;
	return subject;
}

const struct ringtap_warning *subject_warning(const struct ringtap_export_options *options,
					      uint32_t index)
{
	return options->recording ? ringtap_recording_warning(options->recording, index) : NULL;
}
