/* The path of a record from a file to the caller: into time order, and on to be delivered. */
#include "recording/recording.h"

#include <time.h>

#include <inttypes.h>

#include "base/options.h"
#include "symbol/stored.h"

/* A file without rounds is put in order within a stretch of this many chunks, or records. */
enum {
	ORDER_CHUNK_LIMIT = 256,
	ORDER_RECORD_LIMIT = 512 * 1024
};

/* A pipe describes itself in records, which come before the kernel's first. That one is held. */
static struct ringtap_error *read_preamble(struct ringtap_recording *recording)
{
	struct file_record *held = &recording->held;
	struct perf_file *file = &recording->file;
	struct ringtap_error *error = NULL;

	while (file->is_pipe && !(error = perf_file_next(file, held)) && held->raw.header &&
	       held->raw.header->type >= RECORD_FIRST_OF_FILES &&
	       held->raw.header->type != RECORD_FINISHED_ROUND &&
	       (held->raw.header->type != RECORD_PRIVATE ||
		(held->raw.header->misc != PRIVATE_LOSSES && !record_is_note(held->raw.header))))
		recording->info.unknown_records += held->raw.header->type > RECORD_LAST_KNOWN;
	if (!error && !file->metadata.events.count)
		return error_advise(error_new(RINGTAP_ERROR_FORMAT,
					      "%s ends before it has described any event",
					      file->name),
				    "see whether the recorder that wrote it has failed");
	return error;
}

static const struct ringtap_event *find_event(void *recording, uint32_t index)
{
	return ringtap_recording_event(recording, index);
}

static bool read_stored_names(struct ringtap_recording *recording)
{
	struct perf_file *file = &recording->file;
	struct stored_names names = { .locations = symbolizer_locations(recording->symbolizer),
				      .give = symbolizer_adopt_names,
				      .context = recording->symbolizer };

	if (!stored_names_read(file->parts.items[0].stream.fd, file->outline.file_size, &names))
		return false;
	file->has_damaged_tables |= names.flaw != NULL;
	if (names.flaw)
		log_warning(&file->log,
			    "the names that %s stores at offset %" PRIu64
			    " are %s; those that are missing come from this machine's binaries",
			    file->name, names.offset, names.flaw);
	return true;
}

static bool set_up_model(struct ringtap_recording *recording,
			 const struct ringtap_recording_options *options)
{
	const struct perf_file *file = &recording->file;

	if (!(recording->binaries = binary_store_new(false)) ||
	    !binary_store_search_widely(recording->binaries, options->symfs, &file->log) ||
	    !process_table_init(&recording->processes, recording->binaries) ||
	    !dialect_begin(recording) || !recording_describe(recording) ||
	    !(recording->symbolizer = symbolizer_new(&recording->processes, &file->log)))
		return false;
	if (file->outline.is_ours)
		binary_store_merge_copies(recording->binaries);
	recording->tracepoints = (struct tracepoint_catalog){ .metadata = &file->metadata,
					     .log = &file->log,
					     .source_name = file->name,
					     .find_event = find_event,
					     .owner = recording };
	symbolizer_use_dwarf(recording->symbolizer, !options->no_inline, options->source_lines);
	struct locations *locations = symbolizer_locations(recording->symbolizer);
	const struct perf_event_attr *attr = &file->metadata.events.items[0]->attr;

	locations->jit.has_other_clock = !attr->use_clockid || attr->clockid != CLOCK_MONOTONIC;
	return !file->outline.is_ours || file->is_pipe || read_stored_names(recording);
}

struct ringtap_error *recording_failure(const struct ringtap_recording *recording)
{
	const uint64_t limit = MODEL_SIZE_LIMIT / MIB;

	if (recording->processes.size > MODEL_SIZE_LIMIT)
		return error_past_limit(limit, "MiB of threads and mappings at once");
	if (recording->waits.size > MODEL_SIZE_LIMIT)
		return error_past_limit(limit, "MiB of waiting stacks at once");
	if (recording->dialect.lexicon.published_size > MODEL_SIZE_LIMIT)
		return error_past_limit(limit, "MiB of names for its binaries");
	if (recording->late_descriptions > LATE_DESCRIPTION_LIMIT)
		return error_past_limit(LATE_DESCRIPTION_LIMIT,
					"descriptions of itself among its samples");
	return error_no_memory();
}

struct ringtap_error *ringtap_recording_open(const char *path,
					     const struct ringtap_recording_options *given,
					     struct ringtap_recording **result)
{
	struct ringtap_recording_options options;
	struct ringtap_error *error = options_import(&options, given);

	if (error)
		return error;
	struct ringtap_recording *recording = calloc(1, sizeof(*recording));

	if (!recording)
		return error_no_memory();
	recording->no_join = options.no_join;
	error = perf_file_open(&recording->file, path,
			    &(struct log){ options.log, options.log_context })
			?: read_preamble(recording);
	if (!error && !set_up_model(recording, &options))
		error = error_no_memory();
	error = error ?: dialect_replay_mappings(recording);
	if (error)
		ringtap_recording_close(recording);
	else
		*result = recording;
	return error;
}

void ringtap_recording_close(struct ringtap_recording *recording)
{
	if (!recording)
		return;
	chunk_release(recording->chunk);
	order_release(&recording->order);
	perf_file_release(&recording->file);
	tracepoint_catalog_release(&recording->tracepoints);
	deferred_release(&recording->deferred);
	waits_release(&recording->waits);
	dialect_release(&recording->dialect);
	unwinder_free(recording->unwinder);
	symbolizer_free(recording->symbolizer);
	process_table_release(&recording->processes);
	binary_store_free(recording->binaries);
	map_release(&recording->last_counts);
	overflow_release(&recording->deep_stacks);
	vector_release(&recording->events);
	vector_release(&recording->unfollowed);
	vector_release(&recording->warnings);
	intern_release(&recording->texts);
	arena_release(&recording->memory);
	free(recording);
}

/* The time by which a record is put in order, or 0 if it does not wait. */
static uint64_t time_of(const struct ringtap_recording *recording,
			const struct file_record *record)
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
	recording->health.lost_is_exact = recording->info.finished &&
					  (file->outline.is_ours ? recording->losses.lost_is_exact
								   : recording->lost_by_events > 0);
	if (recording->first_damaged)
		log_warning(&file->log,
			    "%s holds damaged samples: %" PRIu64
			    " left out, the first at offset %" PRIu64,
			    file->name, recording->info.damaged_samples,
			    recording->first_damaged);
	recording->first_damaged = 0;
}

static bool pass_directly(struct ringtap_recording *recording, struct ordered_record record,
			  struct ordered_record *direct)
{
	record.chunk->references++;
	*direct = record;
	if (recording->file.changes)
		return recording_follow_changes(recording);
	/* The parts of a folder are read in turns, which a round within one says nothing about. */
	return record.header->type != RECORD_FINISHED_ROUND || recording->file.parts.count > 1 ||
	       order_end_round(&recording->order);
}

/* Reads until some record is ready. One that does not wait its turn is put in `direct`. */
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
		struct ordered_record record = { time_of(recording, &next), next.raw.header,
						 next.raw.chunk,
						 next.raw.offset % (UINT64_C(1) << 48),
						 (int16_t)next.event };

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
		     waits_are_pending(&recording->waits)))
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
		waits_end_all(&recording->waits,
			      MAX(recording->latest_time, recording->info.last_time));
		*is_over = !recording->deferred.ready && !waits_are_pending(&recording->waits);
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
		finish(recording);
		error = recording_list_warnings(recording) ? NULL : error_no_memory();
	}
	*record = is_over || error ? NULL : &recording->record;
	return error;
}
