/* A recorder joins a session's readers to a writer, and decides where rounds and files end. */
#include <ringtap/recorder.h>

#include "base/options.h"
#include "base/thread.h"
#include "capture/session.h"
#include "format/private.h"
#include "recorder/chapters.h"
#include "recorder/features.h"
#include "recorder/file_sink.h"
#include "recorder/trace_info.h"
#include "recorder/writer.h"

/* The file is brought up to date so often, and a round ends then at the latest. */
#define CHECKPOINT_TIME (250 * MILLISECOND)
/* Up to this size, every round ends in a checkpoint: perf reads only that far if the disk fills. */
#define SMALL_FILE (32 * MIB)
#define QUEUE_SIZE (48 * MIB)
#define FEW_BINARIES 256

struct ringtap_recorder {
	struct ringtap_session *session;
	struct writer writer;
	VECTOR(struct file_sink) sinks; /* one for each reader */
	struct chapters chapters;

	uint64_t last_checkpoint;
	uint64_t taken_at_checkpoint; /* by all sinks */
	uint64_t taken_at_round;
	uint64_t taken_at_file;
	uint64_t round_size;
	unsigned files_ended;
	bool was_started;
	size_t forget_at; /* number of binaries at which unused ones are dropped */

	struct ringtap_health noted; /* the session's counts when losses were last written down */
	struct ringtap_health before_file; /* the session's health when this file began */
	VECTOR(uint64_t) lost_before_file; /* by event */
	struct clock_totals clock_before_file;

	struct ringtap_recorder_sizes status;
	char *finished_file;
};

static struct ringtap_error *set_up_writing(struct ringtap_recorder *recorder,
					    const struct ringtap_recorder_options *options)
{
	struct ringtap_session *session = recorder->session;
	struct writer *writer = &recorder->writer;
	int level = options->compression_level;

	if (level < 0 || level > ZSTD_maxCLevel())
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "there is no compression level %d", level),
			"give one from 1 to %d", ZSTD_maxCLevel());
	if (options->rotates && !writer->output.is_file)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "only a file can be rotated, and %s is none",
					      options->path),
				    "write to a file, or leave out `rotates`");
	if (level &&
	    (!(writer->packer = ZSTD_createCCtx()) ||
	     ZSTD_isError(ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_compressionLevel, level))))
		return error_no_memory();
	if (level)
		features_add_compression(&writer->metadata, level, BLOCK_SIZE + page_size());
	/* A pipe takes its bytes in order, so there the writer's thread is all that can be done. */
	if (options->writes_in_flight && !writer->output.is_stream &&
	    !disk_use_io_uring(&writer->disk, options->writes_in_flight))
		log_notice(&session->tap.log,
			   "io_uring is not available (%m): writing through a thread instead");
	recorder->chapters.are_kept = writer->output.is_file && chapters_suit(&session->tap);
	/* Whoever has root run a command can run anything as root. */
	if (options->owner && session->tap.target.kind == TARGET_COMMAND)
		writer->trusted_user = options->owner->user;
	features_add_machine(&writer->metadata, options->command_line, session->tap.sampling.clock);
	trace_info_encode(&session->tap, &writer->preamble);
	if (!features_add_events(&writer->metadata, &session->tap) ||
	    metadata_failed(&writer->metadata))
		return error_no_memory();
	return NULL;
}

static bool attach_sinks(struct ringtap_recorder *recorder)
{
	struct ringtap_session *session = recorder->session;
	size_t count = session->pool.readers.count;

	if (!vector_extend(&recorder->sinks, count) ||
	    !vector_extend(&recorder->lost_before_file, session->events.count))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct reader *reader = &session->pool.readers.items[i];

		recorder->sinks.items[i] = (struct file_sink){ .queue = &recorder->writer.queue,
							       .tap = &session->tap,
							       .number = (uint32_t)i,
							       .node = reader->node };
		reader->operations = &file_sink_operations;
		reader->sink = &recorder->sinks.items[i];
		if (!recorder->writer.output.is_stream && !reader_renew_locations(reader))
			return false;
	}
	return true;
}

struct ringtap_error *ringtap_recorder_open(struct ringtap_session *session,
					    const struct ringtap_recorder_options *given,
					    struct ringtap_recorder **result)
{
	struct ringtap_recorder_options options;
	struct ringtap_error *error = options_import(&options, given);

	if (error)
		return error;
	if (session->is_read_by_caller ||
	    (session->pool.readers.count && session->pool.readers.items[0].sink))
		return error_new(RINGTAP_ERROR_INVALID, "the session is being drained already");
	if (!session->pool.readers.count &&
	    (error = pool_open(&session->pool, &session->tracker, &session->pool_settings)))
		return error;
	struct ringtap_recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder)
		return error_no_memory();
	struct writer *writer = &recorder->writer;
	size_t blocks = 2 * session->pool.readers.count + options.writes_in_flight;

	recorder->session = session;
	recorder->forget_at = FEW_BINARIES;
	recorder->round_size = blocks * BLOCK_SIZE;
	queue_init(&writer->queue, MAX(QUEUE_SIZE, 4 * blocks * BLOCK_SIZE));
	pthread_mutex_init(&writer->lock, NULL);
	writer->binaries = session->tracker.binaries;
	writer->rotates = options.rotates;
	writer->disk = (struct disk){ .output = &writer->output, .queue = &writer->queue };
	options.path = options.path ?: "perf.data";
	error = data_file_open(&writer->output, &options) ?: set_up_writing(recorder, &options);
	if (!error)
		error = attach_sinks(recorder) ? writer_begin_file(writer) : error_no_memory();
	if ((error = error ?: data_file_claim(&writer->output)))
		ringtap_recorder_close(recorder);
	else
		*result = recorder;
	return error;
}

struct ringtap_error *ringtap_recorder_start(struct ringtap_recorder *recorder)
{
	if (recorder->was_started)
		return error_new(RINGTAP_ERROR_INVALID, "the recorder has been started before");
	struct ringtap_error *error = writer_start(&recorder->writer);

	recorder->was_started = !error;
	return error;
}

static struct ringtap_error *not_running(void)
{
	return error_advise(
		error_new(RINGTAP_ERROR_INVALID, "the recorder is not running"),
		"call this between ringtap_recorder_start() and ringtap_recorder_finish()");
}

void ringtap_recorder_close(struct ringtap_recorder *recorder)
{
	if (!recorder)
		return;
	vector_for_each(sink, &recorder->sinks) {
		file_sink_flush(sink);
		file_sink_forget(sink);
	}
	writer_release(&recorder->writer);
	vector_for_each(reader, &recorder->session->pool.readers) {
		locations_free(take(reader->locations));
		reader->sink = NULL;
	}
	vector_release(&recorder->sinks);
	vector_release(&recorder->chapters.samples_before);
	vector_release(&recorder->lost_before_file);
	free(recorder->finished_file);
	free(recorder);
}

static uint64_t bytes_taken(const struct ringtap_recorder *recorder)
{
	uint64_t taken = 0;

	vector_for_each(sink, &recorder->sinks)
		taken += sink->taken;
	return taken;
}

static bool add_records(struct ringtap_recorder *recorder, const struct buffer *records)
{
	return !records->failed &&
	       file_sink_add(recorder->sinks.items, records->bytes, records->size, NEED_ABSOLUTE);
}

static bool add_losses(struct ringtap_recorder *recorder)
{
	const struct ringtap_health *now = ringtap_session_health(recorder->session),
				    *before = &recorder->before_file;
	AUTO(buffer_release) struct buffer record = { 0 };
	struct ringtap_health of_file;

	clock_totals_compare(&recorder->clock_before_file, &recorder->session->clock_totals,
			     &of_file);
	private_add_losses(&record,
			   &(struct losses){
				   .lost = now->lost - MIN(before->lost, now->lost),
				   .dropped = now->dropped - before->dropped,
				   .lost_sideband = now->lost_sideband - before->lost_sideband,
				   .throttled = now->throttled - before->throttled,
				   .lost_is_exact = now->lost_is_exact,
				   .rings_had_room = now->rings_had_room,
				   .unsampled = of_file.unsampled,
				   .clock_time = of_file.clock_time,
			   });
	return add_records(recorder, &record);
}

static bool chapter_is_due(const struct ringtap_recorder *recorder)
{
	return recorder->chapters.are_kept &&
	       bytes_taken(recorder) - recorder->chapters.began >= CHAPTER_SIZE;
}

static bool end_chapter_if_due(struct ringtap_recorder *recorder, struct block *last)
{
	if (!chapter_is_due(recorder))
		return true;
	recorder->chapters.began = bytes_taken(recorder);
	return (last->chapter = chapters_end_one(&recorder->chapters, &recorder->session->pool));
}

/* Takes over `ending`, which may be NULL. Returns false if memory ran out. */
static bool add_checkpoint(struct ringtap_recorder *recorder, struct ending *ending,
			   bool is_in_order)
{
	struct ringtap_health counts = session_counts(recorder->session), *noted = &recorder->noted;
	struct file_sink *first = recorder->sinks.items;
	bool stored = true;

	if (ending || counts.lost != noted->lost || counts.dropped != noted->dropped ||
	    counts.lost_sideband != noted->lost_sideband)
		stored = add_losses(recorder);
	*noted = counts;
	for (size_t i = 1; i < recorder->sinks.count; i++)
		file_sink_flush(&recorder->sinks.items[i]);
	if (!stored || !file_sink_reserve(first, 0, NEED_ABSOLUTE)) {
		ending_free(ending);
		return false;
	}
	if (!ending && !end_chapter_if_due(recorder, first->block))
		return false;
	first->block->ends_round = is_in_order;
	first->block->is_checkpoint = true;
	first->block->ending = ending;
	file_sink_flush(first);
	recorder->last_checkpoint = clock_now(CLOCK_MONOTONIC);
	recorder->taken_at_round = recorder->taken_at_checkpoint = bytes_taken(recorder);
	return true;
}

/* Between checkpoints a round's end is one more record, so blocks stay full and writes large. */
static bool end_round(struct ringtap_recorder *recorder)
{
	const struct perf_event_header end = { RECORD_FINISHED_ROUND, 0, sizeof(end) };
	struct file_sink *first = recorder->sinks.items;

	for (size_t i = 1; i < recorder->sinks.count; i++)
		file_sink_flush(&recorder->sinks.items[i]);
	unsigned char *room = file_sink_reserve(first, sizeof(end), NEED_ABSOLUTE);

	if (!room)
		return false;
	memcpy(room, &end, sizeof(end));
	if (recorder->sinks.count > 1)
		file_sink_flush(first);
	recorder->taken_at_round = bytes_taken(recorder);
	return true;
}

/* Drops unused binaries when their number has doubled, or the writer has finished a file. */
static bool forget_binaries(struct ringtap_recorder *recorder)
{
	struct ringtap_session *session = recorder->session;

	if (binary_store_count(session->tracker.binaries) < recorder->forget_at ||
	    recorder->writer.files_ended != recorder->files_ended)
		return true;
	bool forgot = session_forget_binaries(session);

	recorder->forget_at = 2 * binary_store_count(session->tracker.binaries) + FEW_BINARIES;
	return forgot;
}

static bool end_round_if_due(struct ringtap_recorder *recorder, bool is_late, bool is_due)
{
	const bool is_full =
		bytes_taken(recorder) - recorder->taken_at_round >= recorder->round_size;
	/* A round promises that nothing much older follows, which overwrite rings may yet hold. */
	const bool is_in_order = !recorder->session->tap.rings.pages[RING_OVERWRITE];

	if ((!is_due && !is_full) || recorder->session->pacing.holds_back)
		return true;
	if (is_late || !is_in_order || recorder->writer.packer || chapter_is_due(recorder) ||
	    bytes_taken(recorder) - recorder->taken_at_file < SMALL_FILE)
		return add_checkpoint(recorder, NULL, is_in_order);
	return end_round(recorder);
}

struct ringtap_error *ringtap_recorder_drain(struct ringtap_recorder *recorder)
{
	if (!recorder->writer.is_running)
		return not_running();
	struct ringtap_session *session = recorder->session;
	struct ringtap_error *error = session_drain(session, false);

	if (error || !forget_binaries(recorder))
		return error ?: error_no_memory();
	const bool is_late =
		bytes_taken(recorder) > recorder->taken_at_checkpoint &&
		clock_now(CLOCK_MONOTONIC) - recorder->last_checkpoint >= CHECKPOINT_TIME;
	/* While the writer is behind, a block that is not full would only waste the queue. */
	const bool is_due = is_late && !queue_waiting(&recorder->writer.queue);

	if (!end_round_if_due(recorder, is_late, is_due))
		return error_no_memory();
	/* Sideband that was shed is made up for from /proc, once there is room again. */
	if (is_due && recorder->sinks.items[0].has_shed_sideband) {
		recorder->sinks.items[0].has_shed_sideband = false;
		session_note_gap(session);
	}
	return writer_error(&recorder->writer);
}

/* If sampling has stopped or all rings overwrite, sinks wait for the queue and shed nothing. */
static struct ringtap_error *take_snapshot(struct ringtap_recorder *recorder)
{
	struct ringtap_session *session = recorder->session;

	vector_for_each(sink, &recorder->sinks)
		sink->is_patient = session->tap.is_stopped || session->tap.only_overwrites;
	return session_snapshot(session);
}

struct ringtap_error *ringtap_recorder_snapshot(struct ringtap_recorder *recorder)
{
	if (!recorder->writer.is_running)
		return not_running();
	return take_snapshot(recorder)
		       ?: add_checkpoint(recorder, NULL, true) ? writer_error(&recorder->writer)
							       : error_no_memory();
}

/* perf takes each event's losses from these. */
static bool add_lost_samples(struct ringtap_recorder *recorder)
{
	const struct ringtap_session *session = recorder->session;
	AUTO(buffer_release) struct buffer records = { 0 };

	for (size_t i = 0; i < session->events.count; i++) {
		const struct open_event *event = tap_event(&session->tap, i);
		uint64_t lost, *before = &recorder->lost_before_file.items[i];

		if (!open_event_lost(event, &lost) || lost <= *before)
			continue;
		size_t start = record_begin(&records, PERF_RECORD_LOST_SAMPLES, 0);

		buffer_add_u64(&records, lost - *before);
		record_end(&records, start, &event->layout,
			   &(struct trailer){ .id = event->first_id });
		*before = lost;
	}
	return add_records(recorder, &records);
}

static struct ringtap_error *end_file(struct ringtap_recorder *recorder, bool is_last)
{
	struct ringtap_session *session = recorder->session;
	struct ringtap_error *error = take_snapshot(recorder);
	struct ending *ending = error ? NULL : calloc(1, sizeof(*ending));
	bool stored = ending && add_lost_samples(recorder);
	bool lacks_names = binary_store_ran_out_of_memory(session->tracker.binaries);

	vector_for_each(reader, &session->pool.readers) {
		reader_settle_locations(reader);
		lacks_names |= reader->ran_out_of_memory;
		if (!stored || !reader->locations ||
		    !(stored = vector_push(&ending->locations, reader->locations)))
			continue;
		reader->locations = NULL;
		stored = is_last || reader_renew_locations(reader);
	}
	if (!stored) {
		ending_free(ending);
		return error ?: error_no_memory();
	}
	ending->is_last = is_last;
	if (!add_checkpoint(recorder, ending, true))
		return error_no_memory();
	vector_for_each(sink, &recorder->sinks)
		file_sink_forget(sink);
	recorder->before_file = session->health;
	recorder->clock_before_file = session->clock_totals;
	recorder->chapters.began = recorder->taken_at_file = bytes_taken(recorder);
	recorder->files_ended++;
	recorder->forget_at = 0;
	return lacks_names ? error_no_memory() : NULL;
}

struct ringtap_error *ringtap_recorder_rotate(struct ringtap_recorder *recorder)
{
	struct ringtap_session *session = recorder->session;

	if (!recorder->writer.is_running)
		return not_running();
	if (!recorder->writer.rotates)
		return error_new(RINGTAP_ERROR_INVALID,
				 "the recorder was not opened to rotate its files");
	bool is_timing_waits;
	struct ringtap_error *error = session_end_span(session, &is_timing_waits)
					      ? end_file(recorder, false)
					      : error_no_memory();

	if (error)
		return error;
	if (is_timing_waits && !session_resume_span(session))
		return error_no_memory();
	return session_retell(session) ? writer_error(&recorder->writer) : error_no_memory();
}

struct ringtap_error *ringtap_recorder_finish(struct ringtap_recorder *recorder)
{
	if (!recorder->writer.is_running)
		return not_running();
	struct ringtap_error *error = session_stop(recorder->session);

	error = error_first(error, end_file(recorder, true));
	writer_join(&recorder->writer);
	binary_store_tell_troubles(recorder->session->tracker.binaries,
				   &recorder->session->tap.log);
	return error_first(writer_error(&recorder->writer), error);
}

/* Until it is written, the size of what is to be compressed is not known. */
const struct ringtap_recorder_sizes *ringtap_recorder_status(struct ringtap_recorder *recorder)
{
	const struct writer *writer = &recorder->writer;
	uint64_t written = writer->files_ended == recorder->files_ended ? writer->file_size : 0;
	uint64_t taken = writer->packer ? 0 : bytes_taken(recorder) - recorder->taken_at_file;

	recorder->status.file_size = MAX(written, taken);
	recorder->status.total_size = writer->earlier_size + recorder->status.file_size;
	return &recorder->status;
}

const char *ringtap_recorder_finished_file(struct ringtap_recorder *recorder)
{
	free(recorder->finished_file);
	return recorder->finished_file = writer_finished_file(&recorder->writer);
}
