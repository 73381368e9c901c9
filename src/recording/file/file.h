/*
 * A recording as it lies on disk or comes down a pipe: its metadata, and its records in the order
 * of the file and in our byte order. Records that describe the file have had their effect by the
 * time that they are handed on.
 */
#pragma once

#include "base/map.h"
#include "format/header.h"
#include "format/stream.h"

struct part {
	struct stream stream;
	uint64_t time; /* how far it has been read */
	bool ended;
};

/* What records have changed in the metadata. Only the last means that it could be anything. */
enum change {
	CHANGE_BUILD_IDS = 1 << 0, /* there are more */
	CHANGE_NAME = 1 << 1,	   /* of `renamed_event` */
	CHANGE_ANY = 1 << 2,
};

struct perf_file {
	char *name; /* for messages */
	struct log log;
	struct metadata metadata;
	unsigned changes; /* enum change, for the caller to clear */
	size_t renamed_event;
	struct outline outline;
	bool is_pipe;
	uint64_t size; /* of all its files as they were given; 0 for a pipe */

	/* The first is the file itself. A folder has more, which take turns. */
	VECTOR(struct part) parts;
	struct part *part; /* the one being read, or NULL at the end */
	uint64_t turn_ends_at;
	struct chunk_pool pool;
	struct allowance allowance;
	struct chunk *pinned;

	struct map events_by_id; /* id -> index + 1 */
	size_t indexed_events;
	size_t checkpoint_table_size;
	bool saw_last_record;
	bool is_damaged; /* some records could not be read */
	bool has_damaged_gzip;
	bool has_damaged_tables; /* of names or stacks */

	/*
	 * While another thread uses the metadata, reading pauses at the end and at any record that
	 * could change it. It then gives no record, and `postponed` is the one that it met.
	 */
	bool is_shared;
	bool has_paused;
	struct raw_record postponed;
};

struct file_record {
	struct raw_record raw;
	uint32_t event; /* for the kernel's records; NO_EVENT if its id is not listed */
};

#define NO_EVENT UINT32_MAX

/* `file` is all zeros, and is to be released even after a failure. */
MUST_CHECK struct ringtap_error *perf_file_open(struct perf_file *file, const char *path,
						const struct log *log);
void perf_file_release(struct perf_file *file);

/* At the end the header is NULL, and any damage has been reported. */
MUST_CHECK struct ringtap_error *perf_file_next(struct perf_file *file, struct file_record *record);
/* Ends the sharing. `record` is the one that was postponed; its header is NULL if none was. */
MUST_CHECK struct ringtap_error *perf_file_resume(struct perf_file *file,
						  struct file_record *record);
/* The payload of the record that was just given: see stream_payload(). */
MUST_CHECK static inline struct ringtap_error *perf_file_payload(struct perf_file *file,
								 const void **piece, size_t *size)
{
	return stream_payload(&file->part->stream, piece, size);
}
/* Once it has ended: whether its writer finished it, and all of it is there. */
bool perf_file_is_finished(const struct perf_file *file);
/* How much of its files has been read. */
uint64_t perf_file_position(const struct perf_file *file);

/* The kernel's records have been swapped by then, and the others have not. */
static inline struct cursor perf_file_body(const struct perf_file *file,
					   const struct perf_event_header *record)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record));

	body.swapped = file->metadata.swapped && record->type >= RECORD_FIRST_OF_FILES;
	return body;
}

/* inband.c: takes in what a record of type RECORD_FIRST_OF_FILES or above says of the file. */
MUST_CHECK struct ringtap_error *perf_file_absorb(struct perf_file *file,
						  const struct raw_record *raw);
/* Makes the ids of events that were added known. Returns false if memory ran out. */
MUST_CHECK bool perf_file_index_events(struct perf_file *file);
