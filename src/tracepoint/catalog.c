#include "tracepoint/catalog.h"

static void format_free(struct tracepoint_format *format)
{
	if (format)
		tracepoint_format_release(format);
	free(format);
}

bool tracepoint_catalog_find(struct tracepoint_catalog *catalog, const struct metadata *metadata,
			     uint32_t index, const struct perf_event_attr *attr,
			     const struct tracepoint_format **format, bool *was_new)
{
	struct tracepoint_description description;

	if (!vector_extend(&catalog->events, index + (size_t)1))
		return false;
	struct catalog_entry *entry = &catalog->events.items[index];

	*was_new = !entry->was_tried;
	if (*was_new && attr->type == PERF_TYPE_TRACEPOINT &&
	    tracing_data_find(metadata_read(metadata, FEATURE_TRACING_DATA), attr->config,
			      &description)) {
		if (!(entry->format = calloc(1, sizeof(*entry->format))))
			return false;
		const bool is_parsed = tracepoint_format_parse(entry->format, &description);
		const bool ran_out_of_memory = entry->format->ran_out_of_memory;

		if (!is_parsed || ran_out_of_memory)
			format_free(take(entry->format));
		if (ran_out_of_memory)
			return false;
	}
	entry->was_tried = true;
	*format = entry->format;
	return true;
}

void tracepoint_catalog_release(struct tracepoint_catalog *catalog)
{
	vector_for_each(entry, &catalog->events)
		format_free(entry->format);
	vector_release(&catalog->events);
}
