/* What a caller can ask of a sample that has been delivered: its frames and its fields. */
#include "source/source.h"

struct ringtap_error *ringtap_sample_frames(const struct ringtap_sample *fields,
					    enum ringtap_extent extent, ringtap_frame_fn *visit,
					    void *context)
{
	const struct sample *sample = sample_of(fields);
	struct symbolizer *symbolizer = sample->source->symbolizer;
	struct locations *locations = symbolizer_locations(symbolizer);

	if (!(extent == RINGTAP_EXTENT_IP ? locations_find_ip : locations_find_stack)(locations,
										      sample))
		return error_no_memory();
	for (size_t i = locations->frames.count; i-- > 0;) {
		const struct located_frame *located = &locations->frames.items[i];
		struct frames frames = symbolizer_frames(symbolizer, located->location);

		if (!frames.count)
			return error_no_memory();
		for (uint32_t j = 0; j < frames.count; j++)
			visit(context, located->address, &frames.items[j]);
	}
	return NULL;
}

struct collection {
	struct ringtap_source *source;
	bool ran_out_of_memory;
};

static void collect_frame(void *context, uint64_t address, const struct ringtap_frame *frame)
{
	struct collection *collection = context;

	collection->ran_out_of_memory |= !vector_push(&collection->source->frames, frame) ||
					 !vector_push(&collection->source->addresses, address);
}

struct ringtap_error *ringtap_sample_stack(const struct ringtap_sample *sample,
					   const struct ringtap_stack **stack)
{
	struct ringtap_source *source = sample_of(sample)->source;
	struct collection collection = { source, false };

	source->frames.count = source->addresses.count = 0;
	struct ringtap_error *error =
		ringtap_sample_frames(sample, RINGTAP_EXTENT_STACK, collect_frame, &collection);

	if (error || collection.ran_out_of_memory)
		return error ?: error_no_memory();
	source->stack = (struct ringtap_stack){ source->frames.items, source->addresses.items,
						source->frames.count };
	*stack = &source->stack;
	return NULL;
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

	probe.folded = NULL;
	probe.state = NULL;
	probe.fields.chain = chain;
	probe.fields.chain_length = COUNT_OF(chain);
	if (chain_is_marker(address))
		return NULL;
	struct ringtap_error *error =
		ringtap_sample_frames(&probe.fields, RINGTAP_EXTENT_STACK, keep_frame, &frame);

	probe.source->text.failed |= error && ringtap_error_code(error) == RINGTAP_ERROR_NO_MEMORY;
	ringtap_error_free(error);
	if (!frame || frame->flags & RINGTAP_FRAME_UNNAMED)
		return NULL;
	*offset = frame->function_offset;
	return frame->function;
}

struct ringtap_error *ringtap_sample_trace_text(const struct ringtap_sample *sample,
						const char **result)
{
	struct ringtap_source *source = sample_of(sample)->source;
	struct tracepoint_record record = { .bytes = cursor_over(sample->raw, sample->raw_size),
					    .find_function = find_function,
					    .context = (void *)sample_of(sample) };
	struct buffer *text = &source->text;

	*result = NULL;
	if (!source_find_format(source, sample->event, &record.format))
		return error_no_memory();
	if (!record.format || !sample->raw)
		return NULL;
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
