#include "format/chapter.h"

enum {
	DIGEST_PIECE = RECORD_SIZE_MAX - 16,
	DIGEST_LEVEL = 1
};

void chapter_add_heading(struct buffer *buffer, const struct chapter_heading *heading)
{
	size_t start = record_begin(buffer, RECORD_PRIVATE, PRIVATE_CHAPTER);

	buffer_add(buffer, heading, sizeof(*heading));
	record_end(buffer, start, NULL, NULL);
}

bool chapter_read_heading(struct cursor body, struct chapter_heading *heading)
{
	heading->digest = cursor_u64(&body);
	heading->end = cursor_u64(&body);
	heading->first_time = cursor_u64(&body);
	heading->last_time = cursor_u64(&body);
	return !body.failed && heading->digest;
}

void chapter_add_digest(struct buffer *buffer, const struct buffer *records)
{
	const size_t room = ZSTD_compressBound(records->size);
	AUTO_FREE unsigned char *frame = records->failed ? NULL : malloc(room);
	const size_t size =
		frame ? ZSTD_compress(frame, room, records->bytes, records->size, DIGEST_LEVEL) : 0;

	buffer->failed |= !frame || ZSTD_isError(size);
	for (size_t at = 0; at < size && !buffer->failed; at += DIGEST_PIECE) {
		const size_t start = record_begin(buffer, RECORD_PRIVATE, PRIVATE_DIGEST);
		const size_t piece = MIN(size - at, DIGEST_PIECE);

		buffer_add_u64(buffer, piece);
		buffer_add(buffer, frame + at, piece);
		record_end(buffer, start, NULL, NULL);
	}
}

void tally_add_note(struct buffer *buffer, const struct tally *tally, const uint64_t *by_event,
		    size_t events)
{
	AUTO(buffer_release) struct buffer counts = { 0 };

	buffer_add(&counts, tally->ends, sizeof(tally->ends));
	buffer_add(&counts, by_event, events * sizeof(*by_event));
	buffer->failed |= counts.failed;
	if (!counts.failed)
		note_encode(&(struct note){ .kind = PRIVATE_TALLY,
					    .time = tally->first_time,
					    .value = tally->last_time,
					    .payload = cursor_over(counts.bytes, counts.size) },
			    buffer);
}

struct cursor tally_read_note(const struct note *note, struct tally *tally)
{
	struct cursor counts = note->payload;

	tally->first_time = note->time;
	tally->last_time = MAX(note->time, note->value);
	for (size_t i = 0; i < COUNT_OF(tally->ends); i++)
		tally->ends[i] = cursor_u64(&counts);
	return counts;
}
