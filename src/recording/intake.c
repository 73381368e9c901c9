/* Taking a file's records into time order. A forerunner runs this on its own thread. */
#include "recording/recording.h"

/* A file without rounds is put in order within a stretch of this many chunks, or records. */
enum {
	ORDER_CHUNK_LIMIT = 256,
	ORDER_RECORD_LIMIT = 512 * 1024
};

/* The time by which a record is put in order, or 0 if it does not wait. */
static uint64_t time_of(const struct ringtap_recording *recording, const struct file_record *record)
{
	const struct perf_file *file = &recording->file;
	struct note note;

	if (unlikely(record->event == NO_EVENT))
		return record->raw.header &&
				       recording_decode_note(recording, record->raw.header, &note)
			       ? note.time
			       : 0;
	const struct layout *layout = &file->metadata.events.items[record->event]->layout;
	uint64_t time = record_time(layout, record->raw.header);

	/* Where only samples have times, the file's own order is all that ties the rest to them. */
	return layout->trailer_time_at && time != UINT64_MAX ? time : 0;
}

static void open_chapter(struct ringtap_recording *recording,
			 const struct perf_event_header *record)
{
	const struct ringtap_source *source = &recording->source;
	struct perf_file *file = &recording->file;
	struct chapter_heading heading;

	if (!file->is_shared && source->wants && file->outline.is_ours && file->parts.count == 1 &&
	    chapter_read_heading(perf_file_body(file, record), &heading) &&
	    !source->wants(source->wants_context, heading.first_time, heading.last_time))
		stream_skip_chapter(&file->part->stream, &heading, file->outline.file_size);
}

static bool pass_directly(struct ringtap_recording *recording, struct ordered_record record,
			  struct ordered_record *direct)
{
	record.chunk->references++;
	*direct = record;
	if (record.header->type == RECORD_PRIVATE && record.header->misc == PRIVATE_CHAPTER)
		open_chapter(recording, record.header);
	if (recording->file.changes)
		return recording_follow_changes(recording);
	/* The parts of a folder are read in turns, which a round within one says nothing about. */
	return record.header->type != RECORD_FINISHED_ROUND || recording->file.parts.count > 1 ||
	       order_end_round(&recording->order);
}

/* The kernel stamps a loss later than the record that it comes ahead of, so sorting swaps them. */
static inline void mark_loss(struct ringtap_recording *recording, struct ordered_record *record)
{
	record->follows_loss = recording->has_read_loss;
	recording->has_read_loss = record->header->type == PERF_RECORD_LOST;
}

/* Giving records out early is for the caller's thread, as batches hold chunks too. */
static bool relieve(struct ringtap_recording *recording)
{
	struct order *order = &recording->order;

	return (recording->file.has_paused = recording->file.is_shared) ||
	       order_flush(order, order_waiting(order) / 2 + 1);
}

struct ringtap_error *intake_read(struct ringtap_recording *recording,
				  struct ordered_record *direct)
{
	struct perf_file *file = &recording->file;
	const size_t chunk_limit = ORDER_CHUNK_LIMIT + 4 * file->parts.count;
	struct order *order = &recording->order;
	struct file_record next = recording->held;
	struct ringtap_error *error = next.raw.header ? NULL : perf_file_next(file, &next);
	bool stored = true;

	recording->held.raw.header = NULL;
	for (; likely(!error); error = perf_file_next(file, &next)) {
		struct ordered_record record = { time_of(recording, &next),
						 next.raw.header,
						 next.raw.chunk,
						 next.raw.offset % (UINT64_C(1) << 47),
						 false,
						 (int16_t)next.event };

		if (likely(record.time))
			mark_loss(recording, &record);
		if (unlikely(!record.header))
			stored = file->has_paused || order_flush(order, SIZE_MAX);
		else if (unlikely(!record.time))
			stored = pass_directly(recording, record, direct);
		else if (unlikely(!order_add(order, record)))
			stored = false;
		else if (unlikely(file->pool.in_use > chunk_limit ||
				  order_waiting(order) > ORDER_RECORD_LIMIT))
			stored = relieve(recording);
		else
			continue;
		break;
	}
	if (unlikely(stored && direct->header && direct->header->type >= SIMPLEPERF_RECORD_FIRST))
		error = dialect_absorb(recording, direct->header);
	if (stored || error)
		return error;
	return file->is_shared ? error_no_memory() : recording_failure(recording);
}
