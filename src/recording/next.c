/* The path of a record from a file to the caller: into time order, and on to be delivered. */
#include "recording/recording.h"

#include <inttypes.h>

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

static void finish(struct ringtap_recording *recording)
{
	struct perf_file *file = &recording->file;

	/* What held the records makes room for the caller's tables and trees. */
	order_release(&recording->order);
	recording->order = (struct order){ 0 };
	chunk_pool_release(&file->pool);
	recording->info.finished = perf_file_is_finished(file);
	recording->info.file_size = file->size ?: perf_file_position(file);
	recording->health.lost_is_exact =
		recording->info.finished && (file->outline.is_ours ? recording->losses.lost_is_exact
								   : recording->lost_by_events > 0);
	if (recording->first_damaged)
		log_warning(&file->log,
			    "%s holds damaged samples: %" PRIu64
			    " left out, the first at offset %" PRIu64,
			    file->name, recording->info.damaged_samples, recording->first_damaged);
	recording->first_damaged = 0;
}

static void open_chapter(struct ringtap_recording *recording,
			 const struct perf_event_header *record)
{
	const struct ringtap_source *source = &recording->source;
	struct perf_file *file = &recording->file;
	struct chapter_heading heading;

	if (source->wants && file->outline.is_ours && file->parts.count == 1 &&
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

/* Reads until some record is ready. A record without a time is put in `direct`. */
static struct ringtap_error *read_ahead(struct ringtap_recording *recording,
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
			stored = order_flush(order, SIZE_MAX);
		else if (unlikely(!record.time))
			stored = pass_directly(recording, record, direct);
		else if (unlikely(!order_add(order, record)))
			stored = false;
		else if (unlikely(file->pool.in_use > chunk_limit ||
				  order_waiting(order) > ORDER_RECORD_LIMIT))
			stored = order_flush(order, order_waiting(order) / 2 + 1);
		else
			continue;
		break;
	}
	if (unlikely(stored && direct->header && direct->header->type >= SIMPLEPERF_RECORD_FIRST))
		error = dialect_absorb(recording, direct->header);
	recording->info.position = perf_file_position(file);
	return stored || error ? error : recording_failure(recording);
}

/* Sets `*is_over` if there is nothing more. It may also do its work and have no record to show. */
static struct ringtap_error *advance(struct ringtap_recording *recording, bool *is_over)
{
	struct ordered_record direct = { 0 };

	if (unlikely(cursor_left(&recording->counts) || recording->deferred.ready ||
		     lives_are_pending(&recording->source.lives)))
		return deliver_pending(recording) ? NULL : recording_failure(recording);
	chunk_release(take(recording->chunk));
	const struct ordered_record *next = order_take(&recording->order);

	if (unlikely(!next)) {
		struct ringtap_error *error = read_ahead(recording, &direct);

		recording->chunk = direct.chunk;
		if (error)
			return error;
		next = direct.header ? &direct : order_take(&recording->order);
	}
	if (unlikely(!next)) {
		deferred_give_up(&recording->deferred);
		lives_end_all(&recording->source.lives,
			      MAX(recording->latest_time, recording->info.last_time));
		*is_over =
			!recording->deferred.ready && !lives_are_pending(&recording->source.lives);
		return NULL;
	}
	recording->chunk = next->chunk;
	return likely(deliver(recording, next)) ? NULL : recording_failure(recording);
}

struct ringtap_error *ringtap_recording_next(struct ringtap_recording *recording,
					     const struct ringtap_record **record)
{
	struct ringtap_error *error = NULL;
	bool is_over = false;

	for (recording->record.header = NULL; !recording->record.header && !is_over && !error;)
		error = advance(recording, &is_over);
	if (unlikely(is_over)) {
		recording->source.has_ended = true;
		finish(recording);
		error = recording_list_warnings(recording) ? NULL : error_no_memory();
	}
	*record = is_over || error ? NULL : &recording->record;
	return error;
}
