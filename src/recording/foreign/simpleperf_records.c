/* The records of simpleperf's own, and those that it keeps in a feature. */
#include <sys/mman.h>

#include "base/file.h"
#include "recording/recording.h"

/* A descriptor from which `bytes` can be read, or -1. */
static int open_bytes(struct cursor bytes)
{
	AUTO_CLOSE int fd = memfd_create("ringtap", MFD_CLOEXEC);

	if (fd < 0 || !file_write(fd, bytes.at, cursor_left(&bytes)) || lseek(fd, 0, SEEK_SET))
		return -1;
	return take_descriptor(&fd);
}

struct ringtap_error *dialect_replay_mappings(struct ringtap_recording *recording)
{
	struct perf_file *file = &recording->file;
	struct cursor records = metadata_read(&file->metadata, SIMPLEPERF_FEATURE_INIT_MAP);

	if (recording->dialect.kind != DIALECT_SIMPLEPERF || !cursor_left(&records))
		return NULL;
	/* They may be compressed, as any others. */
	AUTO(stream_release)
	struct stream stream = { .fd = open_bytes(records),
				 .end = UINT64_MAX,
				 .pool = &file->pool,
				 .allowance = &file->allowance };
	struct ringtap_error *error;
	struct sideband sideband;
	struct raw_record raw;

	if (stream.fd < 0)
		return error_system(errno, "cannot read the mappings in %s", file->name);
	while (!(error = stream_next(&stream, &raw)) && raw.header)
		if (sideband_decode(raw.header, 0, &sideband) &&
		    !deliver_sideband(recording, raw.header, &sideband))
			return recording_failure(recording);
	if (stream.damage)
		dialect_warn_of_damage(file, SIMPLEPERF_FEATURE_INIT_MAP, "mappings");
	return error;
}

static bool absorb_kallsyms(struct dialect *dialect, struct cursor body)
{
	AUTO_CLOSE int fd = open_bytes(cursor_slice(&body, cursor_u32(&body)));

	return fd >= 0 && lexicon_add_kallsyms(&dialect->lexicon, fd);
}

static bool absorb_file(struct dialect *dialect, struct cursor body)
{
	struct embedded_file file;
	uint32_t entry;
	uint64_t id;

	return !simpleperf_decode_file(body, &id, &file) ||
	       (lexicon_add_file(&dialect->lexicon, &file, &entry) &&
		map_set_number(&dialect->entries_by_id, id, entry + (uintptr_t)1));
}

static bool absorb_symbol(struct dialect *dialect, struct cursor body)
{
	struct embedded_symbol symbol;
	uint64_t id;

	if (!simpleperf_decode_symbol(body, &id, &symbol))
		return true;
	uintptr_t number = map_number(&dialect->entries_by_id, id);

	return !number || lexicon_add_symbol(&dialect->lexicon, (uint32_t)number - 1, &symbol);
}

/* The ids of events that were opened after the header was written. */
static bool absorb_event_ids(struct perf_file *file, struct cursor body)
{
	for (uint64_t left = cursor_u64(&body); left && !body.failed; left--) {
		uint64_t event = cursor_u64(&body), id = cursor_u64(&body);

		if (!body.failed && event < file->metadata.events.count &&
		    file->events_by_id.count < ID_LIMIT &&
		    !map_set_number(&file->events_by_id, id, event + 1))
			return false;
	}
	return true;
}

static bool absorb_tracing_data(struct perf_file *file, struct cursor body)
{
	struct buffer *feature = metadata_set(&file->metadata, FEATURE_TRACING_DATA);
	struct cursor data = cursor_slice(&body, cursor_u32(&body));

	buffer_add(feature, data.at, cursor_left(&data));
	file->changes |= CHANGE_ANY;
	return !feature->failed;
}

/* Returns false if memory ran out. */
static bool absorb_whole(struct ringtap_recording *recording, uint32_t type, struct cursor body)
{
	switch (type) {
	case SIMPLEPERF_RECORD_KALLSYMS:
		return absorb_kallsyms(&recording->dialect, body);
	case SIMPLEPERF_RECORD_FILE:
		return absorb_file(&recording->dialect, body);
	case SIMPLEPERF_RECORD_SYMBOL:
		return absorb_symbol(&recording->dialect, body);
	case SIMPLEPERF_RECORD_EVENT_IDS:
		return absorb_event_ids(&recording->file, body);
	case SIMPLEPERF_RECORD_TRACING_DATA:
		return absorb_tracing_data(&recording->file, body);
	default:
		return true;
	}
}

static bool absorb_joined(struct ringtap_recording *recording)
{
	AUTO(buffer_release) struct buffer joined = recording->dialect.split;
	struct cursor record = cursor_over(joined.bytes, joined.size);
	uint32_t type = cursor_u32(&record);

	recording->dialect.split = (struct buffer){ 0 };
	cursor_u32(&record); /* its size */
	return !joined.failed && absorb_whole(recording, type, record);
}

/* The stream gives a large record as a bare header, and its body as a payload. */
static struct ringtap_error *absorb_large(struct ringtap_recording *recording,
					  const struct perf_event_header *record)
{
	struct buffer *joined = &recording->dialect.split;
	struct ringtap_error *error = NULL;
	const void *piece = NULL;

	/* The stream skips it, and most likely finds that the size is damage. */
	if (recording->file.part->stream.unread > FEATURE_SIZE_LIMIT)
		return NULL;
	joined->size = 0;
	buffer_add(joined, record, sizeof(*record));
	for (size_t size = 1;
	     size && !(error = perf_file_payload(&recording->file, &piece, &size));)
		buffer_add(joined, piece, size);
	return error ?: absorb_joined(recording) ? NULL : error_no_memory();
}

struct ringtap_error *dialect_absorb(struct ringtap_recording *recording,
				     const struct perf_event_header *record)
{
	struct cursor body = perf_file_body(&recording->file, record);
	struct dialect *dialect = &recording->dialect;
	bool stored = true;

	/* A file that was never finished has no features to know it by. */
	if (!dialect->kind && record->type <= SIMPLEPERF_RECORD_LAST)
		dialect->kind = DIALECT_SIMPLEPERF;
	if (simpleperf_record_is_large(record))
		return absorb_large(recording, record);
	if (record->type == SIMPLEPERF_RECORD_SPLIT_END)
		stored = absorb_joined(recording);
	else if (record->type != SIMPLEPERF_RECORD_SPLIT)
		stored = absorb_whole(recording, record->type, body);
	else if (dialect->split.size < FEATURE_SIZE_LIMIT)
		buffer_add(&dialect->split, body.at, cursor_left(&body));
	else
		return error_past_limit(FEATURE_SIZE_LIMIT / MIB, "MiB in one record");
	return stored ? NULL : error_no_memory();
}
