/* Records that describe their file. A pipe has no other way to, and files have some as well. */
#include "recording/file/file.h"

bool perf_file_index_events(struct perf_file *file)
{
	for (; file->indexed_events < file->metadata.events.count; file->indexed_events++)
		vector_for_each(id, &file->metadata.events.items[file->indexed_events]->ids)
			if (!map_set_number(&file->events_by_id, *id, file->indexed_events + 1))
				return false;
	return true;
}

enum {
	UPDATE_NAME = 2
};

static struct ringtap_error *absorb_attr(struct perf_file *file, struct cursor body)
{
	struct stream *stream = &file->part->stream;
	struct cursor start = body;

	cursor_u32(&start);
	struct cursor attr = cursor_slice(&body, cursor_u32(&start) ?: PERF_ATTR_SIZE_VER0);

	if (attr.failed || cursor_left(&attr) < PERF_ATTR_SIZE_VER0) {
		stream_fail(stream, stream->last_offset,
			    "the description of an event is too short");
		return NULL;
	}
	return header_add_event(&file->metadata, attr, body)
		       ?: perf_file_index_events(file) ? NULL
						       : error_no_memory();
}

static bool absorb_feature(struct perf_file *file, struct cursor body)
{
	uint64_t feature = cursor_u64(&body);

	if (body.failed || feature >= FEATURE_COUNT || !cursor_left(&body))
		return true;
	buffer_add(metadata_set(&file->metadata, (unsigned)feature), body.at, cursor_left(&body));
	return !file->metadata.features[feature].failed;
}

static struct ringtap_error *absorb_tracing_data(struct perf_file *file, struct chunk *chunk,
						 struct cursor body)
{
	struct buffer *feature = metadata_set(&file->metadata, FEATURE_TRACING_DATA);
	struct stream *stream = &file->part->stream;
	struct ringtap_error *error = NULL;
	const void *piece = NULL;
	const uint32_t length = cursor_u32(&body);

	/* Early versions of simpleperf put the data within the record, where perf's follows it. */
	if (length <= cursor_left(&body)) {
		buffer_add(feature, body.at, length);
		return feature->failed ? error_no_memory() : NULL;
	}
	if (length > FEATURE_SIZE_LIMIT)
		return error_past_limit(FEATURE_SIZE_LIMIT / MIB, "MiB of tracepoint formats");
	/* Reading the payload must not reuse the memory that the record itself lies in. */
	chunk->references++;
	chunk_release(file->pinned);
	file->pinned = chunk;
	stream->unread = length;
	for (size_t size = 1; size && !(error = stream_payload(stream, &piece, &size));)
		buffer_add(feature, piece, size);
	return error ?: feature->failed ? error_no_memory() : NULL;
}

/*
 * The entries of the feature are these very records, with their headers in the file's byte order.
 */
static struct ringtap_error *absorb_build_id(struct perf_file *file,
					     const struct perf_event_header *record)
{
	struct buffer *feature = &file->metadata.features[FEATURE_BUILD_ID];
	struct perf_event_header header = *record;

	if (feature->size > FEATURE_SIZE_LIMIT)
		return error_past_limit(FEATURE_SIZE_LIMIT / MIB, "MiB of build ids");
	if (file->metadata.swapped) {
		header.misc = __builtin_bswap16(header.misc);
		header.size = __builtin_bswap16(header.size);
	}
	buffer_add(feature, &header, sizeof(header));
	buffer_add(feature, record + 1, record->size - sizeof(*record));
	file->changes |= CHANGE_BUILD_IDS;
	return feature->failed ? error_no_memory() : NULL;
}

static bool rename_event(struct file_event *event, struct cursor text)
{
	char *name = strndup((const char *)text.at, cursor_left(&text));

	if (name) {
		free(event->name);
		event->name = name;
	}
	return name;
}

static bool absorb_update(struct perf_file *file, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	uintptr_t number = map_number(&file->events_by_id, cursor_u64(&body));

	if (kind != UPDATE_NAME || !number)
		return true;
	file->changes |= CHANGE_NAME;
	file->renamed_event = number - 1;
	return rename_event(file->metadata.events.items[number - 1], body);
}

/* What our private type was until 2013: the name of the events with one config. */
static bool absorb_event_type(struct perf_file *file, struct cursor body)
{
	uint64_t config = cursor_u64(&body);

	vector_for_each(event, &file->metadata.events)
		if (!(*event)->name && (*event)->attr.config == config && cursor_left(&body) &&
		    !rename_event(*event, body))
			return false;
	return true;
}

static struct ringtap_error *absorb_private(struct perf_file *file,
					    const struct perf_event_header *record)
{
	struct stream *stream = &file->part->stream;
	struct private_identity identity;
	struct ringtap_error *error = NULL;

	if (record->misc == PRIVATE_IDENTITY) {
		error = header_check_identity(perf_file_body(file, record), file->name,
					      &file->outline.is_ours, &identity);
		file->checkpoint_table_size = feature_table_size(identity.features);
	} else if (record->misc == PRIVATE_CHECKPOINT && record->size == CHECKPOINT_SIZE) {
		stream->unread = file->checkpoint_table_size;
	} else if (record->misc == PRIVATE_FINISHED) {
		/* What follows is not records, even if the header never came to say so. */
		file->saw_last_record = true;
		stream_end_here(stream);
	}
	return error;
}

struct ringtap_error *perf_file_absorb(struct perf_file *file, const struct raw_record *raw)
{
	const struct perf_event_header *record = raw->header;
	struct cursor body = perf_file_body(file, record);
	struct ringtap_error *error = NULL;
	bool stored = true;

	switch (record->type) {
	case RECORD_AUXTRACE:
		file->part->stream.unread = cursor_u64(&body);
		return NULL;
	case RECORD_PRIVATE:
		if (record->misc)
			return absorb_private(file, record);
		stored = absorb_event_type(file, body);
		break;
	case RECORD_ATTR:
		error = absorb_attr(file, body);
		break;
	case RECORD_TRACING_DATA:
		error = absorb_tracing_data(file, raw->chunk, body);
		break;
	case RECORD_FEATURE:
		stored = absorb_feature(file, body);
		break;
	case RECORD_BUILD_ID:
		return absorb_build_id(file, record);
	case RECORD_EVENT_UPDATE:
		return absorb_update(file, body) ? NULL : error_no_memory();
	default:
		return NULL;
	}
	file->changes |= CHANGE_ANY;
	return stored ? error : error_no_memory();
}
