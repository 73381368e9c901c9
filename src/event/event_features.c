#include "event/event_features.h"

#include "base/file.h"
#include "event/pmu.h"
#include "event/tracepoint.h"

/*
 * Appends the size and the text of a tracefs file, restoring the newline that file_text() dropped.
 */
static void add_file(struct buffer *data, const char *text)
{
	buffer_add_u64(data, strlen(text) + 1);
	buffer_add(data, text, strlen(text));
	buffer_add(data, "\n", 1);
}

/*
 * These describe ftrace's own rings. Readers expect them, but do not need them to decode samples.
 */
static void add_ring_headers(struct buffer *data)
{
	static const char *const names[] = { "header_page", "header_event" };
	AUTO_FREE char *root = NULL;

	ringtap_error_free(tracefs_find(NULL, &root));
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *text = root ? file_text("%s/events/%s", root, names[i]) : NULL;

		buffer_add_string(data, names[i]);
		add_file(data, text ?: "");
	}
}

/* Whether the event is the first in the set for its tracepoint. */
static bool brings_format(const struct event_set *set, const struct open_event *event)
{
	for (const struct open_event *other = set->events.items; other < event; other++)
		if (other->spec.format && other->spec.attr.config == event->spec.attr.config)
			return false;
	return event->spec.format;
}

void feature_add_tracing_data(struct metadata *metadata, const struct event_set *set)
{
	const uint8_t machine[] = { HOST_IS_BIG_ENDIAN, sizeof(long) };
	uint32_t count = 0;

	vector_for_each(event, &set->events)
		count += brings_format(set, event);
	if (!count)
		return;
	struct buffer *data = metadata_set(metadata, FEATURE_TRACING_DATA);

	buffer_add_string(data, "\027\010\104tracing0.6");
	buffer_add(data, machine, sizeof(machine));
	buffer_add_u32(data, (uint32_t)page_size());
	add_ring_headers(data);
	buffer_add_u32(data, 0); /* ftrace's own formats */
	/* A system may be listed more than once, so each format gets a system entry of its own. */
	buffer_add_u32(data, count);
	vector_for_each(event, &set->events) {
		if (!brings_format(set, event))
			continue;
		buffer_add_string(data, event->spec.system);
		buffer_add_u32(data, 1);
		add_file(data, event->spec.format);
	}
	buffer_add_u32(data, 0); /* the size of kallsyms */
	buffer_add_u32(data, 0); /* the size of printk's formats */
	buffer_add_u64(data, 0); /* the size of the saved task names */
}

void feature_add_pmu_mappings(struct metadata *metadata, const struct event_set *set)
{
	AUTO(pmu_list_release) pmu_list pmus = { 0 };
	bool is_needed = false;

	vector_for_each(event, &set->events)
		is_needed |= event->spec.pmu || event->spec.attr.type >= PERF_TYPE_MAX;
	if (!is_needed)
		return;
	struct ringtap_error *error = pmu_list_read(&pmus, sysfs_root());
	struct buffer *feature = metadata_set(metadata, FEATURE_PMU_MAPPINGS);

	if (error) {
		ringtap_error_free(error);
		feature->failed = true;
		return;
	}
	buffer_add_u32(feature, (uint32_t)pmus.count);
	vector_for_each(pmu, &pmus) {
		buffer_add_u32(feature, pmu->type);
		feature_add_text(feature, pmu->name);
	}
}
