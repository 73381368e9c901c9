#include "recording/source.h"

#include <inttypes.h>

#include "format/swap.h"
#include "recording/input.h"

/* How much of one part of a folder is read before the one that is furthest behind has its turn. */
enum {
	TURN_SIZE = 64 * 1024
};

bool source_index_events(struct source *source)
{
	for (; source->indexed_events < source->metadata.events.count; source->indexed_events++)
		vector_for_each(id, &source->metadata.events.items[source->indexed_events]->ids)
			if (!map_set_number(&source->events_by_id, *id, source->indexed_events + 1))
				return false;
	return true;
}

static bool add_part(struct source *source, int *fd)
{
	struct stream stream = { .fd = *fd,
				 .end = UINT64_MAX,
				 .swapped = source->metadata.swapped,
				 .pool = &source->pool,
				 .allowance = &source->allowance };

	if (!vector_push(&source->parts, (struct part){ .stream = stream }))
		return false;
	*fd = -1;
	return true;
}

struct ringtap_error *source_open(struct source *source, const char *path, const struct log *log)
{
	AUTO(input_release) struct input input = { .fd = -1 };
	struct ringtap_error *error;

	source->log = *log;
	if (!(source->name = strdup(strcmp(path, "-") == 0 ? "standard input" : path)))
		return error_no_memory();
	if ((error = input_open(&input, path, source->name, log)))
		return error;
	source->is_pipe = input.is_pipe;
	source->size = input.size;
	source->has_damaged_gzip = input.has_damaged_gzip;
	source->allowance =
		(struct allowance){ UNPACKING_GRACE, ZSTD_RATIO_LIMIT / input.gzip_ratio };
	source->metadata.swapped = input.swapped;
	if (!add_part(source, &input.fd))
		return error_no_memory();
	vector_for_each(fd, &input.parts)
		if (!add_part(source, fd))
			return error_no_memory();
	source->part = source->parts.items;
	source->turn_ends_at = UINT64_MAX;
	struct stream *stream = &source->part->stream;

	stream->offset = PIPE_HEADER_SIZE;
	if (source->is_pipe)
		return NULL;
	if ((error = header_read(stream->fd, source->name, &source->metadata, &source->outline)))
		return error;
	stream->offset = source->outline.header.data.offset;
	stream->end = source->outline.records_end;
	if (lseek(stream->fd, (off_t)stream->offset, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s", source->name);
	return source_index_events(source) ? NULL : error_no_memory();
}

void source_release(struct source *source)
{
	vector_for_each(part, &source->parts)
		stream_release(&part->stream);
	vector_release(&source->parts);
	chunk_release(source->pinned);
	chunk_pool_release(&source->pool);
	metadata_release(&source->metadata);
	map_release(&source->events_by_id);
	free(source->name);
}

bool source_is_finished(const struct source *source)
{
	const struct outline *outline = &source->outline;

	if (source->is_damaged || outline->lacks_features)
		return false;
	return outline->is_ours ? source->saw_last_record
				: source->is_pipe || outline->records_end != UINT64_MAX;
}

uint64_t source_position(const struct source *source)
{
	uint64_t position = 0;

	vector_for_each(part, &source->parts)
		position += part->stream.offset;
	return position;
}

/* For what does not show in the records themselves. */
static void warn_of_ending(const struct source *source)
{
	const struct outline *outline = &source->outline;

	if (source->is_damaged)
		return;
	if (outline->lacks_features && outline->records_end != UINT64_MAX)
		log_warning(&source->log,
			    "%s is cut or damaged at offset %" PRIu64
			    ": some of its features are missing; all its records were read",
			    source->name, outline->lacking_at);
	else if (!source_is_finished(source))
		log_warning(
			&source->log,
			"%s is unfinished at offset %" PRIu64
			", as its recorder was killed or it was cut; all that it holds was read",
			source->name, source->parts.items[0].stream.offset);
	else if (outline->lacks_footer)
		log_warning(&source->log,
			    "%s is cut at offset %" PRIu64
			    ", after its last sample; names come from this machine's binaries",
			    source->name, outline->file_size);
}

static void next_turn(struct source *source)
{
	source->part = NULL;
	vector_for_each(part, &source->parts)
		if (!part->ended && (!source->part || part->time < source->part->time))
			source->part = part;
	if (source->part)
		source->turn_ends_at = source->part->stream.offset + TURN_SIZE;
	else
		warn_of_ending(source);
}

static void end_part(struct source *source)
{
	const struct stream *stream = &source->part->stream;

	if (stream->damage)
		log_warning(&source->log,
			    "%s%s is cut or damaged at offset %" PRIu64
			    ": %s; all before that was read",
			    source->part == source->parts.items ? "" : "a part of ", source->name,
			    stream->damaged_at, stream->damage);
	source->is_damaged |= stream->damage != NULL;
	source->part->ended = true;
	next_turn(source);
}

static uint32_t event_of(const struct source *source, const struct perf_event_header *record)
{
	if (likely(source->metadata.events.count == 1))
		return 0;
	if (!source->metadata.events.count)
		return SOURCE_NO_EVENT;
	/* All events keep their id in the same spot. Records that a tool made up have id 0. */
	const struct layout *first = &source->metadata.events.items[0]->layout;
	uint64_t id =
		source->metadata.swapped ? swap_peek_id(first, record) : record_id(first, record);
	uint32_t event = (uint32_t)map_number(&source->events_by_id, id) - 1;

	return event == SOURCE_NO_EVENT && (!id || record->type != PERF_RECORD_SAMPLE) ? 0 : event;
}

static void take_kernel_record(struct source *source, struct source_record *record)
{
	struct perf_event_header *header = record->raw.header;

	if (unlikely((record->event = event_of(source, header)) == SOURCE_NO_EVENT))
		return;
	const struct layout *layout = &source->metadata.events.items[record->event]->layout;

	if (unlikely(source->metadata.swapped))
		swap_record(layout, header);
	if (unlikely(source->part->stream.offset >= source->turn_ends_at)) {
		source->part->time = record_time(layout, header);
		next_turn(source);
	}
}

struct ringtap_error *source_next(struct source *source, struct source_record *record)
{
	record->event = SOURCE_NO_EVENT;
	for (; likely(source->part); end_part(source)) {
		struct ringtap_error *error = stream_next(&source->part->stream, &record->raw);

		if (unlikely(error))
			return error;
		if (unlikely(!record->raw.header))
			continue;
		if (unlikely(record->raw.header->type >= RECORD_FIRST_OF_FILES))
			return source_absorb(source, &record->raw);
		take_kernel_record(source, record);
		return NULL;
	}
	record->raw.header = NULL;
	return NULL;
}
