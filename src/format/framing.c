#include "format/framing.h"

#include "format/private.h"

/* Appends the contents of the features. `offset` is the file offset of `bytes`. */
static void add_features(struct framing *framing, const struct metadata *metadata, uint64_t offset,
			 struct buffer *bytes)
{
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		const struct buffer *contents = &metadata->features[feature];

		if (!metadata_has(metadata, feature))
			continue;
		framing->sections[feature] =
			(struct file_section){ offset + bytes->size, contents->size };
		buffer_add(bytes, contents->bytes, contents->size);
	}
}

static void add_table(const struct framing *framing, struct buffer *bytes)
{
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (feature_is_in(framing->header.features, feature))
			buffer_add(bytes, &framing->sections[feature], sizeof(struct file_section));
}

void framing_begin(struct framing *framing, const struct metadata *metadata, struct buffer *bytes)
{
	struct file_header *header = &framing->header;
	struct file_section ids = { .offset = sizeof(*header) };

	*header = (struct file_header){
		.magic = FILE_MAGIC,
		.size = sizeof(*header),
		.attr_size = FILE_ATTR_SIZE + sizeof(struct file_section),
	};
	buffer_add_zeros(bytes, sizeof(*header));
	vector_for_each(event, &metadata->events)
		buffer_add(bytes, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));

	header->attrs =
		(struct file_section){ bytes->size, metadata->events.count * header->attr_size };
	vector_for_each(event, &metadata->events) {
		ids = (struct file_section){ ids.offset + ids.size,
					     (*event)->ids.count * sizeof(uint64_t) };
		buffer_add(bytes, &(*event)->attr, FILE_ATTR_SIZE);
		buffer_add(bytes, &ids, sizeof(ids));
	}
	memcpy(header->features, metadata->present, sizeof(header->features));
	add_features(framing, metadata, 0, bytes);
	buffer_align(bytes, 8);
	header->data.offset = bytes->size;
	buffer_patch(bytes, 0, header, sizeof(*header));
}

static void add_feature_record(struct buffer *bytes, uint64_t feature,
			       const struct buffer *contents)
{
	if (contents->size > RECORD_SIZE_MAX - 16)
		return;
	size_t start = record_begin(bytes, RECORD_FEATURE, 0);

	buffer_add_u64(bytes, feature);
	buffer_add(bytes, contents->bytes, contents->size);
	record_end(bytes, start, NULL, NULL);
}

void framing_begin_pipe(const struct metadata *metadata, struct buffer *bytes)
{
	const struct buffer *formats = &metadata->features[FEATURE_TRACING_DATA];

	buffer_add_u64(bytes, FILE_MAGIC);
	buffer_add_u64(bytes, PIPE_HEADER_SIZE);
	vector_for_each(event, &metadata->events) {
		size_t start = record_begin(bytes, RECORD_ATTR, 0);

		buffer_add(bytes, &(*event)->attr, FILE_ATTR_SIZE);
		buffer_add(bytes, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));
		record_end(bytes, start, NULL, NULL);
	}
	for (unsigned feature = FEATURE_TRACING_DATA + 1; feature < FEATURE_PIPE_END; feature++)
		if (metadata_has(metadata, feature))
			add_feature_record(bytes, feature, &metadata->features[feature]);
	add_feature_record(bytes, FEATURE_PIPE_END, &(struct buffer){ 0 });
	if (!formats->size)
		return;
	size_t start = record_begin(bytes, RECORD_TRACING_DATA, 0);

	buffer_add_u32(bytes, (uint32_t)align_up(formats->size, 8));
	record_end(bytes, start, NULL, NULL);
	buffer_add(bytes, formats->bytes, formats->size);
	buffer_align(bytes, 8);
}

void framing_add_checkpoint(const struct framing *framing, struct buffer *bytes)
{
	size_t start = record_begin(bytes, RECORD_PRIVATE, PRIVATE_CHECKPOINT);

	buffer_add_u64(bytes, 0);
	record_end(bytes, start, NULL, NULL);
	add_table(framing, bytes);
}

struct file_header framing_header(const struct framing *framing, uint64_t end)
{
	struct file_header header = framing->header;

	header.data.size = end - header.data.offset;
	return header;
}

/*
 * Under this header, the checkpoint's record lies where the feature table should begin. It parses
 * as the entry of an empty feature, which perf ignores but samply cannot seek to. So the header
 * lists features only if the file is unreadable without them.
 */
struct file_header framing_interim_header(struct file_header header)
{
	header.data.size -= CHECKPOINT_SIZE;
	if (feature_is_in(header.features, FEATURE_TRACING_DATA) ||
	    feature_is_in(header.features, FEATURE_COMPRESSED))
		header.features[0] |= 1U << FEATURE_RESERVED;
	else
		memset(header.features, 0, sizeof(header.features));
	return header;
}

void framing_end(struct framing *framing, const struct metadata *metadata, uint64_t offset,
		 struct buffer *bytes)
{
	AUTO(buffer_release) struct buffer late = { 0 };

	record_end(bytes, record_begin(bytes, RECORD_PRIVATE, PRIVATE_FINISHED), NULL, NULL);
	for (size_t i = 0; i < COUNT_OF(metadata->present); i++)
		framing->header.features[i] |= metadata->present[i];
	add_features(framing, metadata,
		     offset + sizeof(struct perf_event_header) +
			     feature_table_size(framing->header.features),
		     &late);
	add_table(framing, bytes);
	buffer_add(bytes, late.bytes, late.size);
	bytes->failed |= late.failed || metadata_failed(metadata);
}
