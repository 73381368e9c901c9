/*
 * The records of one file or pipe, in file order: whole, 8-aligned and decompressed. Their headers
 * are in our byte order, and their bodies in the file's.
 */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "format/chapter.h"
#include "format/chunk.h"
#include "format/records.h"

/* How many more bytes a recording's records may decompress to. Its streams share this budget. */
struct allowance {
	uint64_t left;
	uint64_t ratio; /* bytes added to the budget for each compressed byte */
};

struct stream {
	/*
	 * The caller sets these. The descriptor is positioned at `offset`, and the stream closes
	 * it.
	 */
	int fd;
	uint64_t offset; /* of the first byte in `plain` */
	uint64_t end;	 /* of the records; UINT64_MAX if they run to the end of the file */
	bool swapped;
	struct chunk_pool *pool;
	struct allowance *allowance;

	struct backlog plain;
	struct backlog unpacked;
	struct backlog realigned;
	ZSTD_DCtx *unpacker;
	ZSTD_inBuffer packed; /* what is left of the last compressed record */
	bool may_unpack_more;
	uint64_t packed_offset;
	uint64_t unread;      /* bytes of the last record's payload that are still unread */
	uint64_t digest_end;  /* while it is before this offset, digests are unpacked */
	uint64_t last_offset; /* of the last record, if it was not a sample */

	const char *damage; /* why it ended early, or NULL */
	uint64_t damaged_at;
};

/* Valid until the next record is read, or for as long as a reference to its chunk is held. */
struct raw_record {
	struct perf_event_header *header; /* NULL at the end */
	struct chunk *chunk;
	uint64_t offset; /* in the file; for a decompressed record, that of its container */
};

static inline bool stream_is_unpacking(const struct stream *stream)
{
	return stream->may_unpack_more || backlog_size(&stream->unpacked);
}

MUST_CHECK struct ringtap_error *stream_next_slowly(struct stream *stream,
						    struct raw_record *record);

MUST_CHECK static inline struct ringtap_error *stream_next(struct stream *stream,
							   struct raw_record *record)
{
	struct backlog *plain = &stream->plain;

	if (likely(backlog_size(plain) >= sizeof(*record->header) && plain->start % 8 == 0 &&
		   !(stream->swapped | stream->unread) && !stream_is_unpacking(stream))) {
		struct perf_event_header *header = (void *)backlog_front(plain);

		if (likely(header->type == PERF_RECORD_SAMPLE && header->size >= sizeof(*header) &&
			   header->size <= backlog_size(plain))) {
			*record = (struct raw_record){ header, plain->chunk, stream->offset };
			plain->start += header->size;
			stream->offset += header->size;
			return NULL;
		}
	}
	return stream_next_slowly(stream, record);
}

/*
 * Some records are followed by a payload that their size does not count. The caller sets `unread`
 * to skip it, and may then read it piece by piece. A piece of size 0 marks the end.
 */
MUST_CHECK struct ringtap_error *stream_payload(struct stream *stream, const void **piece,
						size_t *size);
/* Ends the stream early because of damage. Only the first damage is reported. */
void stream_fail(struct stream *stream, uint64_t offset, const char *damage);
/*
 * Goes on at the digest of the chapter whose heading was just given. It stays where it is if the
 * file, of `file_size` bytes, does not hold that.
 */
void stream_skip_chapter(struct stream *stream, const struct chapter_heading *heading,
			 uint64_t file_size);
/* Ends the stream at the current position. */
void stream_end_here(struct stream *stream);
void stream_release(struct stream *stream);
