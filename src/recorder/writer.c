#include "recorder/writer.h"

#include "base/thread.h"
#include "format/private.h"
#include "recorder/chapters.h"
#include "recorder/features.h"
#include "symbol/stored.h"

/*
 * perf gives up at a compressed record that unpacks to nothing by itself. So each holds a whole
 * piece, which fits even if it does not shrink.
 */
enum {
	PIECE_SIZE = 63 * KIB
};

void ending_free(struct ending *ending)
{
	if (!ending)
		return;
	vector_for_each(locations, &ending->locations)
		locations_free(*locations);
	vector_release(&ending->locations);
	free(ending);
}

static void append(struct writer *writer, const struct buffer *bytes)
{
	if (bytes->failed && !writer->disk.failure)
		writer->disk.failure = ENOMEM;
	disk_append(&writer->disk, bytes->bytes, bytes->size);
}

/* perf loses the whole file if its last record overruns the data, so the data shrinks first. */
static void retire_checkpoint(struct writer *writer)
{
	struct file_header interim = framing_interim_header(writer->committed);
	struct perf_event_header spent = {
		.type = RECORD_PRIVATE,
		.misc = PRIVATE_CHECKPOINT,
		.size = (uint16_t)(CHECKPOINT_SIZE +
				   feature_table_size(writer->committed.features)),
	};

	disk_overwrite(&writer->disk, &interim, sizeof(interim), 0);
	disk_overwrite(&writer->disk, &spent, sizeof(spent),
		       interim.data.offset + interim.data.size);
}

/* Makes the records end at `end`. The file is sound after each write. */
static void commit(struct writer *writer, uint64_t end)
{
	if (writer->committed.data.size)
		retire_checkpoint(writer);
	writer->committed = framing_header(&writer->framing, end);
	disk_overwrite(&writer->disk, &writer->committed, sizeof(writer->committed), 0);
}

/* Writes `bytes`, and a checkpoint behind them. */
static void append_and_commit(struct writer *writer, struct buffer *bytes)
{
	uint64_t end = writer->disk.size + bytes->size + CHECKPOINT_SIZE;

	if (!writer->output.is_stream)
		framing_add_checkpoint(&writer->framing, bytes);
	append(writer, bytes);
	if (!writer->output.is_stream)
		commit(writer, end);
}

static struct ringtap_error *disk_error(struct writer *writer)
{
	return writer->disk.failure ? data_file_failure(&writer->output, writer->disk.failure)
				    : NULL;
}

struct ringtap_error *writer_begin_file(struct writer *writer)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };

	writer->file_began = clock_now(CLOCK_MONOTONIC);
	disk_rewind(&writer->disk);
	writer->committed.data.size = writer->traces.count = writer->heading = 0;
	if (writer->packer)
		ZSTD_CCtx_reset(writer->packer, ZSTD_reset_session_only);
	if (writer->output.is_stream)
		framing_begin_pipe(&writer->metadata, &bytes);
	else
		framing_begin(&writer->framing, &writer->metadata, &bytes);
	private_add_identity(&bytes, &writer->metadata);
	append_and_commit(writer, &bytes);
	append(writer, &writer->preamble);
	return disk_error(writer);
}

static void add_checkpoint(struct writer *writer, bool ends_round)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };

	if (ends_round)
		record_end(&bytes, record_begin(&bytes, RECORD_FINISHED_ROUND, 0), NULL, NULL);
	append_and_commit(writer, &bytes);
}

/* Adds one compressed record to `packed`, which has room for the largest. */
static void pack_piece(struct writer *writer, ZSTD_inBuffer piece, bool ends_frame,
		       struct block *packed)
{
	struct perf_event_header header = { .type = RECORD_COMPRESSED };
	unsigned char *record = packed->bytes + packed->size;
	ZSTD_outBuffer output = { record + sizeof(header), RECORD_SIZE_MAX - sizeof(header), 0 };

	if (ZSTD_compressStream2(writer->packer, &output, &piece,
				 ends_frame ? ZSTD_e_end : ZSTD_e_flush)) {
		writer->disk.failure = ENOMEM;
		return;
	}
	header.size = (uint16_t)(sizeof(header) + output.pos);
	memcpy(record, &header, sizeof(header));
	packed->size += header.size;
}

/* One zstd frame runs through a chapter, flushed with each record so that a kill loses none. */
static void append_packed(struct writer *writer, const struct block *block, bool ends_chapter)
{
	struct block *packed = NULL;

	for (size_t at = 0; at < block->size && !writer->disk.failure; at += PIECE_SIZE) {
		const bool is_last = block->size - at <= PIECE_SIZE;

		if (!packed &&
		    !(packed = queue_take(&writer->queue, BLOCK_SIZE, -1, NEED_ABSOLUTE))) {
			writer->disk.failure = ENOMEM;
			break;
		}
		pack_piece(
			writer,
			(ZSTD_inBuffer){ block->bytes + at, MIN(block->size - at, PIECE_SIZE), 0 },
			ends_chapter && is_last, packed);
		if (is_last || writer->disk.failure ||
		    packed->capacity - packed->size < RECORD_SIZE_MAX)
			disk_append_block(&writer->disk, take(packed));
	}
}

static void append_block(struct writer *writer, struct block *block, bool ends_chapter)
{
	struct file_section trace = { writer->disk.size, sizeof(struct auxtrace_record) };

	if (block->is_trace && !writer->output.is_stream && !vector_push(&writer->traces, trace))
		writer->disk.failure = ENOMEM;
	/* The end of a frame needs something to go with it. */
	if (ends_chapter && !block->size)
		private_put_padding(block->bytes, block->size = sizeof(struct perf_event_header));
	if (block->is_trace || !block->size) {
		disk_append_block(&writer->disk, block);
	} else if (!writer->packer) {
		disk_append_bulk(&writer->disk, block);
	} else {
		append_packed(writer, block, ends_chapter);
		queue_recycle(&writer->queue, block);
	}
}

/* A heading is filled in only when all that it points to has been written. */
static void end_chapter(struct writer *writer, const struct chapter *chapter, bool ends_round)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };
	struct chapter_heading heading = { .digest = writer->disk.size,
					   .first_time = chapter->tally.first_time,
					   .last_time = chapter->tally.last_time };

	if (writer->heading) {
		chapter_add_digest(&bytes, &chapter->digest);
		append(writer, &bytes);
	}
	add_checkpoint(writer, ends_round);
	bytes.size = 0;
	chapter_add_heading(&bytes, &(struct chapter_heading){ 0 });
	append(writer, &bytes);
	heading.end = writer->disk.size;
	if (writer->heading)
		disk_overwrite(&writer->disk, &heading, sizeof(heading), writer->heading);
	writer->heading = heading.end - sizeof(heading);
}

static bool has_raw_stacks(const struct writer *writer)
{
	vector_for_each(event, &writer->metadata.events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

static void end_file(struct writer *writer, const struct ending *ending)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };
	AUTO(metadata_release) struct metadata late = { 0 };
	uint64_t offset = writer->disk.size;

	if (writer->output.is_stream) {
		record_end(&bytes, record_begin(&bytes, RECORD_PRIVATE, PRIVATE_FINISHED), NULL,
			   NULL);
		append(writer, &bytes);
		return;
	}
	features_add_build_ids(&late, ending->locations.items, ending->locations.count);
	if (writer->traces.count)
		features_add_trace_index(&late, writer->traces.items, writer->traces.count);
	framing_end(&writer->framing, &late, offset, &bytes);
	append(writer, &bytes);
	commit(writer, offset + sizeof(struct perf_event_header));

	const struct dwarf_budget budget = { clock_now(CLOCK_MONOTONIC) - writer->file_began,
					     writer->trusted_user };

	bytes.size = 0;
	stored_names_encode(writer->binaries, ending->locations.items, ending->locations.count,
			    has_raw_stacks(writer) ? NULL : &budget, &bytes);
	append(writer, &bytes);
	disk_confirm(&writer->disk);
}

static struct ringtap_error *rotate(struct writer *writer, bool is_last)
{
	char *name = NULL;
	struct ringtap_error *error = data_file_retire(&writer->output, is_last, &name);

	pthread_mutex_lock(&writer->lock);
	if (name && !vector_push(&writer->finished, name))
		free(name);
	pthread_mutex_unlock(&writer->lock);
	if (error || is_last)
		return error;
	writer->earlier_size += writer->disk.size;
	features_renew_clock(&writer->metadata);
	return writer_begin_file(writer) ?: data_file_publish(&writer->output);
}

static struct ringtap_error *write_block(struct writer *writer, struct block *block,
					 const struct chapter *chapter, const struct ending *ending)
{
	bool ends_round = block->ends_round, is_checkpoint = block->is_checkpoint;

	append_block(writer, block, chapter);
	if (chapter)
		end_chapter(writer, chapter, ends_round);
	else if (is_checkpoint)
		add_checkpoint(writer, ends_round);
	if (ending)
		end_file(writer, ending);
	if (writer->disk.failure || !ending)
		return disk_error(writer);
	return writer->rotates ? rotate(writer, ending->is_last)
			       : data_file_confirm(&writer->output);
}

/* Blocks in flight are reclaimed before going to sleep, as somebody may be waiting for them. */
static struct block *next_block(struct writer *writer)
{
	struct block *block = queue_fetch(&writer->queue, false);

	if (block)
		return block;
	disk_settle(&writer->disk);
	return queue_fetch(&writer->queue, true);
}

static bool note_failure(struct writer *writer, struct ringtap_error *error)
{
	writer->error = error;
	return error;
}

static void *run(void *argument)
{
	struct writer *writer = argument;
	/* Moving a large old file out of the way can take a while, so that is done here too. */
	bool has_failed = note_failure(writer, data_file_publish(&writer->output));

	for (struct block *block; (block = next_block(writer));) {
		struct ending *ending = take(block->ending);
		struct chapter *chapter = take(block->chapter);

		if (has_failed)
			queue_recycle(&writer->queue, block);
		else
			has_failed =
				note_failure(writer, write_block(writer, block, chapter, ending));
		writer->file_size = writer->disk.size;
		writer->files_ended += ending != NULL;
		ending_free(ending);
		chapter_free(chapter);
	}
	return NULL;
}

struct ringtap_error *writer_start(struct writer *writer)
{
	struct ringtap_error *error = thread_start(&writer->thread, "ringtap-writer", run, writer);

	writer->is_running = !error;
	return error;
}

void writer_join(struct writer *writer)
{
	if (!writer->is_running)
		return;
	queue_close(&writer->queue);
	pthread_join(writer->thread, NULL);
	writer->is_running = false;
}

struct ringtap_error *writer_error(struct writer *writer)
{
	return atomic_exchange(&writer->error, NULL);
}

char *writer_finished_file(struct writer *writer)
{
	char *name = NULL;

	pthread_mutex_lock(&writer->lock);
	if (writer->finished.count) {
		name = writer->finished.items[0];
		memmove(writer->finished.items, writer->finished.items + 1,
			--writer->finished.count * sizeof(name));
	}
	pthread_mutex_unlock(&writer->lock);
	return name;
}

void writer_release(struct writer *writer)
{
	writer_join(writer);
	ringtap_error_free(writer_error(writer));
	vector_for_each(name, &writer->finished)
		free(*name);
	vector_release(&writer->finished);
	vector_release(&writer->traces);
	disk_release(&writer->disk);
	ZSTD_freeCCtx(writer->packer);
	buffer_release(&writer->preamble);
	metadata_release(&writer->metadata);
	data_file_close(&writer->output);
	queue_release(&writer->queue);
}
