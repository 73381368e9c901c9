#include "recorder/file_sink.h"

#include "capture/tap.h"

void file_sink_flush(struct file_sink *sink)
{
	if (sink->block)
		queue_submit(sink->queue, take(sink->block));
}

void file_sink_forget(struct file_sink *sink)
{
	for (size_t i = 0; i < COUNT_OF(sink->series); i++)
		vector_release(&sink->series[i].chain);
	buffer_release(&sink->digest);
	sink->keeps_digest = false;
}

static struct block *take_block(struct file_sink *sink, size_t size, enum need need)
{
	file_sink_flush(sink);
	return queue_take(sink->queue, size, sink->node,
			  sink->is_patient ? MAX(need, NEED_PATIENT) : need);
}

unsigned char *file_sink_reserve(struct file_sink *sink, size_t size, enum need need)
{
	struct block *block = sink->block;

	/* A block that sideband got from the queue's reserve is not for samples to fill. */
	if (unlikely(block && block->is_reserve && need == NEED_SAMPLES && !sink->is_patient) &&
	    (block->is_reserve = !queue_has_room(sink->queue, need)))
		return NULL;
	if (unlikely(!block || block->capacity - block->size < size) &&
	    !(block = sink->block = take_block(sink, size, need)))
		return NULL;
	block->size += size;
	sink->taken += size;
	return block->bytes + block->size - size;
}

/*
 * A CPU that came back has events with ids that the file does not list. Any of the event's will do.
 */
static void use_listed_id(const struct file_sink *sink, unsigned char *record)
{
	const struct tap *tap = sink->tap;
	const struct layout *layout = tap_layout(tap);
	const struct perf_event_header *header = (const void *)record;
	uintptr_t number = map_number(&tap->events_by_id, record_id(layout, header));

	if (number)
		memcpy(header->type == PERF_RECORD_SAMPLE
			       ? record + layout->sample_id_at
			       : record + header->size - layout->trailer_id_at,
		       &tap->set.events.items[number - 1].first_id, sizeof(uint64_t));
}

static unsigned char *put_deep_sample(struct file_sink *sink, struct sample *sample)
{
	uint32_t slot = (uint32_t)sample->fields.tid % OVERFLOW_SERIES_PER_WRITER;
	struct overflow_plan plan = overflow_plan(
		&sink->series[slot], sink->number * OVERFLOW_SERIES_PER_WRITER + slot, sample);
	unsigned char *room = file_sink_reserve(sink, plan.size, NEED_SAMPLES);

	if (room)
		overflow_encode(&sink->series[slot], &plan, sample, room);
	sample_set_end(sample, plan.inner.end);
	return room;
}

static unsigned char *put_sample(struct file_sink *sink, struct sample *sample,
				 enum sample_form form)
{
	if (unlikely(form == SAMPLE_UNWOUND &&
		     sample->fields.chain_length >
			     MIN(INLINE_CHAIN_LIMIT, sample_chain_limit(sample))))
		return put_deep_sample(sink, sample);
	unsigned char *room =
		file_sink_reserve(sink, sample_encoded_size(sample, form), NEED_SAMPLES);

	if (room)
		sample_encode(sample, form, room);
	return room;
}

static bool take_sample(void *context, struct sample *sample, enum sample_form form)
{
	struct file_sink *sink = context;
	unsigned char *room = put_sample(sink, sample, form);

	if (!room)
		return false;
	if (unlikely(sink->tap->attachment.has_reopened))
		use_listed_id(sink, room);
	return true;
}

static void keep_in_digest(struct file_sink *sink, const void *records, size_t size)
{
	if (sink->keeps_digest)
		buffer_add(&sink->digest, records, size);
}

bool file_sink_add(struct file_sink *sink, const void *records, size_t size, enum need need)
{
	unsigned char *room = file_sink_reserve(sink, size, need);

	if (room && size)
		keep_in_digest(sink, memcpy(room, records, size), size);
	return room;
}

static bool take_record(void *context, const struct perf_event_header *record)
{
	struct file_sink *sink = context;
	bool is_frequent = record->type == PERF_RECORD_SWITCH ||
			   record->type == PERF_RECORD_SWITCH_CPU_WIDE ||
			   (record_is_note(record) && record->misc >= PRIVATE_WOKEN);
	unsigned char *room =
		file_sink_reserve(sink, record->size, is_frequent ? NEED_SAMPLES : NEED_SIDEBAND);

	sink->has_shed_sideband |= !room && !is_frequent;
	if (!room)
		return false;
	memcpy(room, record, record->size);
	if (unlikely(sink->tap->attachment.has_reopened) && !record_is_note(record))
		use_listed_id(sink, room);
	keep_in_digest(sink, room, record->size);
	return true;
}

static bool take_span(void *context, struct ringtap_span span)
{
	size_t size = (size_t)(span.end - span.start);
	unsigned char *room = file_sink_reserve(context, size, NEED_SAMPLES);

	if (room)
		memcpy(room, span.start, size);
	return room;
}

static bool take_aux(void *context, const struct station *station, uint32_t index,
		     const struct ringtap_aux_batch *batch)
{
	struct file_sink *sink = context;
	struct auxtrace_record record = {
		.header = { .type = RECORD_AUXTRACE, .size = sizeof(record) },
		.size = align_up(batch->size, 8),
		.offset = batch->offset,
		.reference = trace_counter(),
		.index = index,
		.tid = station->tid,
		.cpu = station->cpu,
	};
	struct block *block = take_block(sink, sizeof(record) + record.size, NEED_SAMPLES);

	if (!block)
		return false;
	unsigned char *at = mempcpy(block->bytes, &record, sizeof(record));

	for (size_t i = 0; i < COUNT_OF(batch->pieces); i++)
		at = mempcpy(at, batch->pieces[i].start,
			     (size_t)(batch->pieces[i].end - batch->pieces[i].start));
	memset(at, 0, record.size - batch->size);
	sink->taken += block->size = sizeof(record) + record.size;
	block->is_trace = true;
	queue_submit(sink->queue, block);
	return true;
}

const struct sink_operations file_sink_operations = { take_sample, take_record, take_span,
						      take_aux };
