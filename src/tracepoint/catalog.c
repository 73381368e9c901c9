#include "tracepoint/catalog.h"

#include "format/sample.h"

void tracepoint_catalog_release(struct tracepoint_catalog *catalog)
{
	vector_for_each(event, &catalog->events)
		tracepoint_format_release(&event->format);
	vector_release(&catalog->events);
	buffer_release(&catalog->text);
}

static void keep_frame(void *last, uint64_t address, const struct ringtap_frame *frame)
{
	(void)address;
	*(const struct ringtap_frame **)last = frame;
}

static const char *find_function(void *sample, uint64_t address, uint64_t *offset)
{
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL, address };
	const struct ringtap_frame *frame = NULL;
	struct sample probe = *(const struct sample *)sample;

	probe.fields.chain = chain;
	probe.fields.chain_length = COUNT_OF(chain);
	if (!chain_is_marker(address))
		ringtap_error_free(ringtap_sample_frames(&probe.fields, RINGTAP_EXTENT_STACK,
							 keep_frame, &frame));
	if (!frame || frame->flags & RINGTAP_FRAME_UNNAMED)
		return NULL;
	*offset = frame->function_offset;
	return frame->function;
}

static void learn_format(const struct tracepoint_catalog *catalog, const struct ringtap_event *event,
			 struct catalog_entry *entry)
{
	struct tracepoint_description description;

	entry->was_tried = true;
	if (event->attr->type != PERF_TYPE_TRACEPOINT)
		return;
	entry->is_known = tracing_data_find(metadata_read(catalog->metadata, FEATURE_TRACING_DATA),
					     event->attr->config, &description) &&
			   tracepoint_format_parse(&entry->format, &description);
	if (!entry->is_known)
		log_warning(catalog->log,
			    "%s holds no usable format of %s, so its fields are left out",
			    catalog->source_name, event->name);
}

struct ringtap_error *ringtap_sample_trace_text(const struct ringtap_sample *sample,
						const char **result)
{
	struct tracepoint_catalog *catalog = sample_of(sample)->tracepoints;

	*result = NULL;
	if (!catalog)
		return NULL;
	if (!vector_extend(&catalog->events, sample->event + (size_t)1))
		return error_no_memory();
	struct catalog_entry *entry = &catalog->events.items[sample->event];

	if (!entry->was_tried)
		learn_format(catalog, catalog->find_event(catalog->owner, sample->event), entry);
	if (!entry->is_known || !sample->raw)
		return NULL;
	struct buffer *text = &catalog->text;
	struct tracepoint_record record = { .format = &entry->format,
				       .bytes = cursor_over(sample->raw, sample->raw_size),
				       .find_function = find_function,
				       .context = (void *)sample_of(sample) };

	text->size = 0;
	tracepoint_print(&record, text);
	while (text->size && text->bytes[text->size - 1] == '\n')
		text->size--;
	buffer_add_zeros(text, 1);
	if (text->failed)
		return error_no_memory();
	*result = (const char *)text->bytes;
	return NULL;
}
