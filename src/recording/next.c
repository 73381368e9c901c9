/* The path of a record from a file to the caller: out of the order or a batch, and on to be
 * delivered. */
#include "recording/recording.h"

#include <inttypes.h>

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

static struct ringtap_error *advance_alone(struct ringtap_recording *recording, bool *is_over)
{
	struct ordered_record direct = { 0 };

	chunk_release(take(recording->chunk));
	const struct ordered_record *next = order_take(&recording->order);

	if (unlikely(!next)) {
		if (forerunner_begin(recording))
			return NULL;
		struct ringtap_error *error = intake_read(recording, &direct);

		recording->info.position = perf_file_position(&recording->file);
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

/* Sets `*is_over` if there is nothing more. It may also do its work and have no record to show. */
static struct ringtap_error *advance(struct ringtap_recording *recording, bool *is_over)
{
	if (unlikely(cursor_left(&recording->counts) || recording->deferred.ready ||
		     lives_are_pending(&recording->source.lives)))
		return deliver_pending(recording) ? NULL : recording_failure(recording);
	if (forerunner_is_at_work(&recording->forerunner)) {
		const struct ordered_record *next = forerunner_take(&recording->forerunner);

		if (unlikely(!next))
			return forerunner_advance(recording);
		return likely(deliver(recording, next)) ? NULL : recording_failure(recording);
	}
	return advance_alone(recording, is_over);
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
