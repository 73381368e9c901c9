/* ringtap info --json. */
#include "terminal/json.h"
#include "info/info.h"

static json_t *describe_event(const struct ringtap_event *event, uint64_t matching)
{
	const struct perf_event_attr *attr = event->attr;
	const struct field fields[] = {
		{ "name", string_of(event->name) },
		{ "samples", number_of(event->samples) },
		{ "matching", number_of(matching) },
		{ "frequency", attr->freq ? number_of(attr->sample_freq) : json_null() },
		{ "period", attr->freq ? json_null() : number_of(attr->sample_period) },
		{ "measure", string_of(ringtap_event_measure(event)->name) },
		{ "unit", string_of(ringtap_event_measure(event)->unit) },
		{ "user_only", json_boolean(attr->exclude_kernel) },
	};

	return object_of(fields, COUNT_OF(fields));
}

static json_t *describe_events(const struct reading *reading)
{
	json_t *events = json_array();
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_recording_event(reading->recording, i)); i++)
		events = array_with(events, describe_event(event, reading_samples(reading, i)));
	return events;
}

static json_t *describe_cut_causes(const struct ringtap_recording *recording)
{
	json_t *causes = json_object();
	const char *cause;
	uint64_t samples;

	for (uint32_t i = 0; (cause = ringtap_recording_cut_cause(recording, i, &samples)); i++)
		causes = object_with(causes, cause, number_of(samples));
	return causes;
}

static json_t *describe_stacks(const struct ringtap_recording *recording)
{
	const struct ringtap_health *health = ringtap_recording_health(recording);
	const struct field fields[] = {
		{ "whole", number_of(health->whole) },
		{ "joined", number_of(health->joined) },
		{ "cut", number_of(health->cut) },
		{ "unchecked", number_of(health->unchecked) },
		{ "cut_causes", describe_cut_causes(recording) },
	};

	return object_of(fields, COUNT_OF(fields));
}

static json_t *describe(const struct reading *reading)
{
	const struct ringtap_recording_facts *info = ringtap_recording_info(reading->recording);
	const struct ringtap_health *health = ringtap_recording_health(reading->recording);
	const struct field fields[] = {
		{ "file", string_of(reading->path) },
		{ "file_size", number_of(info->file_size) },
		{ "writer", string_of(info->writer) },
		{ "command_line", string_of(info->command_line) },
		{ "date", date_of(reading->recording) },
		{ "hostname", string_of(info->hostname) },
		{ "kernel", string_of(info->kernel) },
		{ "architecture", string_of(info->architecture) },
		{ "cpu", string_of(info->cpu) },
		{ "cpu_count", info->cpu_count ? number_of(info->cpu_count) : json_null() },
		{ "finished", json_boolean(info->finished) },
		{ "first_time_ns", number_of(info->first_time) },
		{ "last_time_ns", number_of(info->last_time) },
		{ "duration_ns", number_of(info_duration(info)) },
		{ "samples", number_of(health->samples) },
		{ "matching", number_of(reading_all_samples(reading)) },
		{ "lost", number_of(health->lost) },
		{ "lost_is_exact", json_boolean(health->lost_is_exact) },
		{ "rings_had_room", json_boolean(health->rings_had_room) },
		{ "dropped", number_of(health->dropped) },
		{ "lost_sideband", number_of(health->lost_sideband) },
		{ "throttled", number_of(health->throttled) },
		{ "unknown_records", number_of(info->unknown_records) },
		{ "unknown_features", number_of(info->unknown_features) },
		{ "warnings", warnings_of(reading->recording) },
		{ "events", describe_events(reading) },
		{ "stacks", describe_stacks(reading->recording) },
	};

	return object_of(fields, COUNT_OF(fields));
}

bool info_print_json(const struct reading *reading)
{
	return print_json(describe(reading));
}
