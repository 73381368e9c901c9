#include "format/stream.h"

#include <zstd_errors.h>

#include "base/cursor.h"
#include "format/limits.h"
#include "format/simpleperf.h"

#define DAMAGE_CUT "it ends in the middle of a record"

void stream_fail(struct stream *stream, uint64_t offset, const char *damage)
{
	if (stream->damage)
		return;
	stream->damage = damage;
	stream->damaged_at = offset;
}

/* Reads more of the file. Sets `*got` to false at its end. */
static struct ringtap_error *read_more(struct stream *stream, bool *got)
{
	size_t room;
	unsigned char *space = backlog_room(&stream->plain, stream->pool, &room);
	uint64_t position = stream->offset + backlog_size(&stream->plain);
	ssize_t size;

	if (!space)
		return error_no_memory();
	if (position < stream->digest_end)
		room = MIN(room, stream->digest_end - position);
	do
		size = read(stream->fd, space, MIN(room, stream->end - MIN(position, stream->end)));
	while (size < 0 && errno == EINTR);
	if (size < 0)
		return error_system(errno, "cannot read the recording");
	stream->plain.end += (size_t)size;
	*got = size > 0;
	return NULL;
}

static struct ringtap_error *unpack_more(struct stream *stream)
{
	struct allowance *allowance = stream->allowance;
	const size_t taken = stream->packed.pos;
	ZSTD_outBuffer output = { 0 };

	if (!(output.dst = backlog_room(&stream->unpacked, stream->pool, &output.size)))
		return error_no_memory();
	size_t result = ZSTD_decompressStream(stream->unpacker, &output, &stream->packed);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_no_memory();
	if (ZSTD_isError(result))
		stream_fail(stream, stream->packed_offset,
			    "a compressed record cannot be unpacked");
	allowance->left += (stream->packed.pos - taken) * allowance->ratio;
	if (output.pos > allowance->left)
		return error_past_limit(ZSTD_RATIO_LIMIT,
					"bytes of records for each compressed one");
	allowance->left -= output.pos;
	stream->unpacked.end += output.pos;
	stream->may_unpack_more =
		stream->packed.pos < stream->packed.size || output.pos == output.size;
	return NULL;
}

/* Whether a whole record is at the front. Gives its header, in our byte order. */
static bool has_record(struct stream *stream, const struct backlog *backlog,
		       struct perf_event_header *header)
{
	if (backlog_size(backlog) < sizeof(*header))
		return false;
	struct cursor cursor = cursor_over(backlog_front(backlog), sizeof(*header));

	cursor.swapped = stream->swapped;
	header->type = cursor_u32(&cursor);
	header->misc = cursor_u16(&cursor);
	header->size = cursor_u16(&cursor);
	if (unlikely(simpleperf_record_is_large(header)) && backlog == &stream->plain) {
		/*
		 * The record is too large for a chunk, so its body is left to be read as a payload.
		 */
		stream->unread = ((uint64_t)header->misc << 16 | header->size) - sizeof(*header);
		header->size = sizeof(*header);
	}
	/* Text, and most other data that is not a record, would show up as a huge type. */
	if (header->size < sizeof(*header) || !header->type || header->type > UINT16_MAX)
		stream_fail(stream,
			    backlog == &stream->plain ? stream->offset : stream->packed_offset,
			    "what lies there is not a record");
	return !stream->damage && header->size <= backlog_size(backlog);
}

static struct ringtap_error *take_record(struct stream *stream, struct backlog *from,
					 struct perf_event_header header, struct raw_record *record)
{
	unsigned char *bytes = backlog_front(from);

	record->chunk = from->chunk;
	if (from->start % 8) {
		size_t room;
		unsigned char *copy = backlog_room(&stream->realigned, stream->pool, &room);

		if (!copy)
			return error_no_memory();
		bytes = memcpy(copy, bytes, header.size);
		record->chunk = stream->realigned.chunk;
		stream->realigned.start = stream->realigned.end += align_up(header.size, 8);
	}
	from->start += header.size;
	record->header = memcpy(bytes, &header, sizeof(header));
	return NULL;
}

static bool is_packed(const struct stream *stream, struct perf_event_header header)
{
	return header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED2 ||
	       (header.type == RECORD_PRIVATE && header.misc == PRIVATE_DIGEST &&
		stream->offset < stream->digest_end);
}

/* All compressed records form one zstd stream, and an inner record may span several of them. */
static struct ringtap_error *start_unpacking(struct stream *stream, struct perf_event_header header)
{
	struct cursor body = cursor_over(backlog_front(&stream->plain) + sizeof(header),
					 header.size - sizeof(header));

	body.swapped = stream->swapped;
	if (header.type != RECORD_COMPRESSED)
		body = cursor_slice(&body, cursor_u64(&body));
	if (body.failed)
		stream_fail(stream, stream->offset, "a compressed record is shorter than it says");
	if (!stream->unpacker && !(stream->unpacker = ZSTD_createDCtx()))
		return error_no_memory();
	stream->packed = (ZSTD_inBuffer){ .src = body.at, .size = cursor_left(&body) };
	stream->may_unpack_more = true;
	stream->packed_offset = stream->offset;
	stream->plain.start += header.size;
	stream->offset += header.size;
	return NULL;
}

struct ringtap_error *stream_payload(struct stream *stream, const void **piece, size_t *size)
{
	struct ringtap_error *error;
	bool got = true;

	*size = 0;
	if (!stream->unread)
		return NULL;
	if (!backlog_size(&stream->plain) && (error = read_more(stream, &got)))
		return error;
	if (!got) {
		stream_fail(stream, stream->last_offset, DAMAGE_CUT);
		stream->unread = 0;
	}
	*piece = backlog_front(&stream->plain);
	*size = MIN(backlog_size(&stream->plain), stream->unread);
	stream->plain.start += *size;
	stream->offset += *size;
	stream->unread -= *size;
	return NULL;
}

static void note_end(struct stream *stream)
{
	if (backlog_size(&stream->plain) || backlog_size(&stream->unpacked))
		stream_fail(stream, stream->offset, DAMAGE_CUT);
	else if (stream->end != UINT64_MAX && stream->offset < stream->end)
		stream_fail(stream, stream->offset, "it ends before its header says");
}

struct ringtap_error *stream_next_slowly(struct stream *stream, struct raw_record *record)
{
	struct ringtap_error *error = NULL;
	struct perf_event_header header;
	const void *skipped;
	size_t size;

	record->header = NULL;
	for (bool more = true; more && !error && !stream->damage;) {
		if (stream->unread) {
			error = stream_payload(stream, &skipped, &size);
		} else if (has_record(stream, &stream->unpacked, &header)) {
			record->offset = stream->last_offset = stream->packed_offset;
			return take_record(stream, &stream->unpacked, header, record);
		} else if (stream->may_unpack_more) {
			error = unpack_more(stream);
		} else if (!has_record(stream, &stream->plain, &header)) {
			if (!stream->damage && !(error = read_more(stream, &more)) && !more)
				note_end(stream);
		} else if (is_packed(stream, header)) {
			error = start_unpacking(stream, header);
		} else {
			record->offset = stream->last_offset = stream->offset;
			stream->offset += header.size;
			return take_record(stream, &stream->plain, header, record);
		}
	}
	return error;
}

void stream_skip_chapter(struct stream *stream, const struct chapter_heading *heading,
			 uint64_t file_size)
{
	if (heading->digest < stream->offset || heading->end <= heading->digest ||
	    heading->end > MIN(stream->end, file_size) || stream_is_unpacking(stream) ||
	    lseek(stream->fd, (off_t)heading->digest, SEEK_SET) < 0)
		return;
	stream->plain.start = stream->plain.end = align_up(stream->plain.end, 8);
	stream->offset = heading->digest;
	stream->digest_end = heading->end;
}

void stream_end_here(struct stream *stream)
{
	stream->plain.end = stream->plain.start;
	stream->end = stream->offset;
}

void stream_release(struct stream *stream)
{
	chunk_release(take(stream->plain.chunk));
	chunk_release(take(stream->unpacked.chunk));
	chunk_release(take(stream->realigned.chunk));
	ZSTD_freeDCtx(take(stream->unpacker));
	release_descriptor(&stream->fd);
}
