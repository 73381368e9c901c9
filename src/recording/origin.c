/* Who and where a record that is not a sample came from. */
#include "recording/recording.h"

static void read_trailer(const struct layout *layout, const struct perf_event_header *record,
			 struct ringtap_sample *origin)
{
	const uint64_t type = layout->sample_type;

	if (!layout->trailer_size || sizeof(*record) + layout->trailer_size > record->size)
		return;
	struct cursor trailer = cursor_over(
		(const char *)record + record->size - layout->trailer_size, layout->trailer_size);

	if (type & PERF_SAMPLE_TID) {
		origin->pid = (int32_t)cursor_u32(&trailer);
		origin->tid = (int32_t)cursor_u32(&trailer);
	}
	if (type & PERF_SAMPLE_TIME)
		origin->time = cursor_u64(&trailer);
	cursor_array(
		&trailer,
		(uint64_t)__builtin_popcountll(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)), 8);
	if (type & PERF_SAMPLE_CPU)
		origin->cpu = (int32_t)cursor_u32(&trailer);
}

const struct ringtap_sample *ringtap_recording_origin(struct ringtap_recording *recording)
{
	const struct perf_event_header *record = recording->record.header;
	const struct perf_file *file = &recording->file;
	struct sample *origin = &recording->origin;
	struct sideband sideband;

	if (!record)
		return NULL;
	if (recording->record.sample || record->type >= RECORD_FIRST_OF_FILES)
		return recording->record.sample;
	uint64_t id = record_id(&file->metadata.events.items[0]->layout, record);
	uint32_t event = (uint32_t)(map_number(&file->events_by_id, id) ?: 1) - 1;
	const struct layout *layout = &file->metadata.events.items[event]->layout;
	struct ringtap_sample writer = { .event = event, .pid = -1, .tid = -1, .cpu = -1 };

	read_trailer(layout, record, &writer);
	*origin =
		(struct sample){ .fields = writer, .record = record, .source = &recording->source };
	/* Records that a tool made up have a trailer of zeros, and name their thread themselves. */
	if (sideband_decode(record, writer.time, &sideband) && sideband.pid != -1) {
		origin->fields.pid = sideband.pid;
		origin->fields.tid = sideband.tid;
	}
	process_table_attribute(&recording->processes, origin);
	if (layout->trailer_size) {
		origin->fields.pid = writer.pid;
		origin->fields.tid = writer.tid;
	}
	return &origin->fields;
}
