#include "recording/file/file.h"

#include <inttypes.h>

#include "format/swap.h"
#include "recording/file/input.h"

/* Bytes to read from one file of a folder before switching to the file that is furthest behind. */
enum {
	TURN_SIZE = 64 * 1024
};

static bool add_part(struct perf_file *file, int *fd)
{
	struct stream stream = { .fd = *fd,
				 .end = UINT64_MAX,
				 .swapped = file->metadata.swapped,
				 .pool = &file->pool,
				 .allowance = &file->allowance };

	if (!vector_push(&file->parts, (struct part){ .stream = stream }))
		return false;
	*fd = -1;
	return true;
}

struct ringtap_error *perf_file_open(struct perf_file *file, const char *path,
				     const struct log *log)
{
	AUTO(input_release) struct input input = { .fd = -1 };
	struct ringtap_error *error;

	file->log = *log;
	if (!(file->name = strdup(strcmp(path, "-") == 0 ? "standard input" : path)))
		return error_no_memory();
	if ((error = input_open(&input, path, file->name, log)))
		return error;
	file->is_pipe = input.is_pipe;
	file->size = input.size;
	file->has_damaged_gzip = input.has_damaged_gzip;
	file->allowance =
		(struct allowance){ UNPACKING_GRACE, ZSTD_RATIO_LIMIT / input.gzip_ratio };
	file->metadata.swapped = input.swapped;
	if (!add_part(file, &input.fd))
		return error_no_memory();
	vector_for_each(fd, &input.parts)
		if (!add_part(file, fd))
			return error_no_memory();
	file->part = file->parts.items;
	file->turn_ends_at = UINT64_MAX;
	struct stream *stream = &file->part->stream;

	stream->offset = PIPE_HEADER_SIZE;
	if (file->is_pipe)
		return NULL;
	if ((error = header_read(stream->fd, file->name, &file->metadata, &file->outline)))
		return error;
	stream->offset = file->outline.header.data.offset;
	stream->end = file->outline.records_end;
	if (lseek(stream->fd, (off_t)stream->offset, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s", file->name);
	return perf_file_index_events(file) ? NULL : error_no_memory();
}

void perf_file_release(struct perf_file *file)
{
	vector_for_each(part, &file->parts)
		stream_release(&part->stream);
	vector_release(&file->parts);
	chunk_release(file->pinned);
	chunk_pool_release(&file->pool);
	metadata_release(&file->metadata);
	map_release(&file->events_by_id);
	free(file->name);
}

bool perf_file_is_finished(const struct perf_file *file)
{
	const struct outline *outline = &file->outline;

	if (file->is_damaged || outline->lacks_features)
		return false;
	return outline->is_ours ? file->saw_last_record
				: file->is_pipe || outline->records_end != UINT64_MAX;
}

uint64_t perf_file_position(const struct perf_file *file)
{
	uint64_t position = 0;

	vector_for_each(part, &file->parts)
		position += part->stream.offset;
	return position;
}

/* For what does not show in the records themselves. */
static void warn_of_ending(const struct perf_file *file)
{
	const struct outline *outline = &file->outline;

	if (file->is_damaged)
		return;
	if (outline->lacks_features && outline->records_end != UINT64_MAX)
		log_warning(&file->log,
			    "%s is cut or damaged at offset %" PRIu64
			    ": some of its features are missing; all its records were read",
			    file->name, outline->lacking_at);
	else if (!perf_file_is_finished(file))
		log_warning(
			&file->log,
			"%s is unfinished at offset %" PRIu64
			", as its recorder was killed or it was cut; all that it holds was read",
			file->name, file->parts.items[0].stream.offset);
	else if (outline->lacks_footer)
		log_warning(&file->log,
			    "%s is cut at offset %" PRIu64
			    ", after its last sample; names come from this machine's binaries",
			    file->name, outline->file_size);
}

static void next_turn(struct perf_file *file)
{
	file->part = NULL;
	vector_for_each(part, &file->parts)
		if (!part->ended && (!file->part || part->time < file->part->time))
			file->part = part;
	if (file->part)
		file->turn_ends_at = file->part->stream.offset + TURN_SIZE;
	else
		warn_of_ending(file);
}

static void end_part(struct perf_file *file)
{
	const struct stream *stream = &file->part->stream;

	if (stream->damage)
		log_warning(&file->log,
			    "%s%s is cut or damaged at offset %" PRIu64
			    ": %s; all before that was read",
			    file->part == file->parts.items ? "" : "a part of ", file->name,
			    stream->damaged_at, stream->damage);
	file->is_damaged |= stream->damage != NULL;
	file->part->ended = true;
	next_turn(file);
}

static uint32_t event_of(const struct perf_file *file, const struct perf_event_header *record)
{
	if (likely(file->metadata.events.count == 1))
		return 0;
	if (!file->metadata.events.count)
		return NO_EVENT;
	/* All events keep their id in the same spot. Records that a tool made up have id 0. */
	const struct layout *first = &file->metadata.events.items[0]->layout;
	uint64_t id =
		file->metadata.swapped ? swap_peek_id(first, record) : record_id(first, record);
	uint32_t event = (uint32_t)map_number(&file->events_by_id, id) - 1;

	return event == NO_EVENT && (!id || record->type != PERF_RECORD_SAMPLE) ? 0 : event;
}

static void take_kernel_record(struct perf_file *file, struct file_record *record)
{
	struct perf_event_header *header = record->raw.header;

	if (unlikely((record->event = event_of(file, header)) == NO_EVENT))
		return;
	const struct layout *layout = &file->metadata.events.items[record->event]->layout;

	if (unlikely(file->metadata.swapped))
		swap_record(layout, header);
	if (unlikely(file->part->stream.offset >= file->turn_ends_at)) {
		file->part->time = record_time(layout, header);
		next_turn(file);
	}
}

static bool must_pause(const struct perf_event_header *record)
{
	if (!record)
		return true;
	if (record->type == RECORD_PRIVATE)
		return record->misc <= PRIVATE_IDENTITY;
	return record->type >= RECORD_FIRST_OF_FILES && record->type != RECORD_FINISHED_ROUND;
}

struct ringtap_error *perf_file_resume(struct perf_file *file, struct file_record *record)
{
	*record = (struct file_record){ file->postponed, NO_EVENT };
	file->is_shared = file->has_paused = false;
	return record->raw.header ? perf_file_absorb(file, &record->raw) : NULL;
}

struct ringtap_error *perf_file_next(struct perf_file *file, struct file_record *record)
{
	record->event = NO_EVENT;
	for (; likely(file->part); end_part(file)) {
		struct ringtap_error *error = stream_next(&file->part->stream, &record->raw);

		if (unlikely(error))
			return error;
		if (likely(record->raw.header &&
			   record->raw.header->type < RECORD_FIRST_OF_FILES)) {
			take_kernel_record(file, record);
			return NULL;
		}
		if (file->is_shared && must_pause(record->raw.header)) {
			file->has_paused = true;
			file->postponed = record->raw;
			break;
		}
		if (record->raw.header)
			return perf_file_absorb(file, &record->raw);
	}
	record->raw.header = NULL;
	return NULL;
}
