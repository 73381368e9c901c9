#include "format/header.h"

#include <sys/stat.h>

#include "base/file.h"
#include "format/private.h"
#include "format/swap.h"

#define FIRST_MAGIC "PERFFILE" /* before 2012; it does not show the byte order */

enum {
	FIRST_HEADER_SIZE = offsetof(struct file_header, features)
};

static struct ringtap_error *damaged(const char *name, const char *how)
{
	return error_advise(error_new(RINGTAP_ERROR_FORMAT, "%s is damaged: %s", name, how),
			    "if it was copied, copy it again in full; otherwise record again");
}

struct ringtap_error *header_identify(const void *start, size_t size, const char *name,
				      bool *is_pipe, bool *swapped)
{
	struct cursor cursor = cursor_over(start, size);
	uint64_t magic = cursor_u64(&cursor), header_size = cursor_u64(&cursor);
	bool is_first = size >= 8 && memcmp(start, FIRST_MAGIC, 8) == 0;

	if (!size)
		return error_advise(error_new(RINGTAP_ERROR_FORMAT, "%s is empty", name),
				    "make a recording with: ringtap record -- COMMAND");
	*swapped = is_first ? header_size > UINT32_MAX : magic == __builtin_bswap64(FILE_MAGIC);
	if (magic != FILE_MAGIC && !is_first && !*swapped)
		return error_advise(
			error_new(RINGTAP_ERROR_FORMAT, "%s is not a perf.data recording", name),
			"give a file that ringtap record or perf record wrote");
	if (cursor.failed)
		return damaged(name, "it ends within its header");
	*is_pipe = (*swapped ? __builtin_bswap64(header_size) : header_size) == PIPE_HEADER_SIZE;
	return NULL;
}

static struct ringtap_error *too_many_ids(void)
{
	return error_past_limit(ID_LIMIT, "ids of events");
}

struct ringtap_error *header_add_event(struct metadata *metadata, struct cursor attr_bytes,
				       struct cursor ids)
{
	struct perf_event_attr attr = { 0 };

	if (metadata->events.count == EVENT_LIMIT)
		return error_past_limit(EVENT_LIMIT, "events");
	if ((metadata->ids_read += cursor_left(&ids) / sizeof(uint64_t)) > ID_LIMIT)
		return too_many_ids();
	memcpy(&attr, attr_bytes.at, MIN(cursor_left(&attr_bytes), sizeof(attr)));
	if (metadata->swapped)
		swap_attr(&attr);
	attr.size = sizeof(attr);
	struct file_event *event = metadata_add_event(metadata, &attr, NULL);

	if (!event)
		return error_no_memory();
	while (cursor_left(&ids) >= sizeof(uint64_t))
		if (!vector_push(&event->ids, cursor_u64(&ids)))
			return error_no_memory();
	return NULL;
}

struct ringtap_error *header_check_identity(struct cursor body, const char *name, bool *is_ours,
					    struct private_identity *identity)
{
	*is_ours = private_read_identity(body, identity);
	if (!*is_ours || identity->version <= PRIVATE_VERSION)
		return NULL;
	return error_advise(error_new(RINGTAP_ERROR_UNSUPPORTED,
				      "%s has format version %llu, and this ringtap reads up to %d",
				      name, (unsigned long long)identity->version, PRIVATE_VERSION),
			    "upgrade ringtap; if the newest says the same, the file is damaged");
}

struct section_reader {
	int fd;
	uint64_t size;
	/* Bytes left to read: sections do not overlap, so their sum is at most the file's size. */
	uint64_t budget;
	bool swapped;
	bool ran_out_of_memory;
};

static bool holds(const struct section_reader *source, struct file_section section)
{
	return section.offset <= source->size && section.size <= source->size - section.offset;
}

/*
 * Fills `contents`, and returns a cursor over it, which has failed if the file lacks the section.
 */
static struct cursor read_section(struct section_reader *source, struct file_section section,
				  size_t limit, struct buffer *contents)
{
	struct cursor cursor = cursor_over(NULL, 0);
	void *bytes = NULL;

	contents->size = 0;
	if (holds(source, section) && section.size <= MIN(limit, source->budget))
		bytes = buffer_extend(contents, section.size);
	source->ran_out_of_memory |= contents->failed;
	if (bytes && file_read_at(source->fd, bytes, section.size, section.offset)) {
		cursor = cursor_over(bytes, section.size);
		source->budget -= section.size;
	} else {
		contents->size = 0;
		cursor_fail(&cursor);
	}
	cursor.swapped = source->swapped;
	return cursor;
}

static struct file_section cursor_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct file_section){ offset, cursor_u64(cursor) };
}

static bool read_fixed_part(struct section_reader *source, struct file_header *header)
{
	unsigned char bytes[sizeof(*header)];
	struct cursor cursor = cursor_over(bytes, MIN(sizeof(bytes), source->size));

	if (!file_read_at(source->fd, bytes, cursor_left(&cursor), 0))
		return false;
	cursor.swapped = source->swapped;
	*header = (struct file_header){ .magic = cursor_u64(&cursor) };
	header->size = cursor_u64(&cursor);
	header->attr_size = cursor_u64(&cursor);
	header->attrs = cursor_section(&cursor);
	header->data = cursor_section(&cursor);
	header->event_types = cursor_section(&cursor);
	for (size_t i = 0; header->size >= sizeof(*header) && i < COUNT_OF(header->features); i++)
		header->features[i] = cursor_u64(&cursor);
	/*
	 * The bitmap is an array of longs. If each word's halves are swapped, the writer's longs
	 * had 32 bits.
	 */
	if (source->swapped && !feature_is_in(header->features, FEATURE_HOSTNAME) &&
	    feature_is_in(header->features, FEATURE_HOSTNAME + 32))
		for (size_t i = 0; i < COUNT_OF(header->features); i++)
			header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
	return !cursor.failed && header->size >= FIRST_HEADER_SIZE;
}

static struct ringtap_error *read_events(struct section_reader *source,
					 const struct file_header *header, const char *name,
					 struct metadata *metadata)
{
	AUTO(buffer_release) struct buffer attr_bytes = { 0 };
	AUTO(buffer_release) struct buffer id_bytes = { 0 };
	struct cursor attrs = read_section(source, header->attrs, 64 * MIB, &attr_bytes);
	struct ringtap_error *error = NULL;

	if (attr_bytes.failed)
		return error_no_memory();
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    cursor_left(&attrs) < header->attr_size)
		return damaged(name, "its list of events is missing");
	while (!error && cursor_left(&attrs) >= header->attr_size) {
		struct cursor attr =
			cursor_slice(&attrs, header->attr_size - sizeof(struct file_section));
		struct file_section section = cursor_section(&attrs);

		if (holds(source, section) && section.size / sizeof(uint64_t) > ID_LIMIT)
			return too_many_ids();
		struct cursor ids = read_section(source, section, SIZE_MAX, &id_bytes);

		if (ids.failed)
			return id_bytes.failed ? error_no_memory()
					       : damaged(name, "an event's ids are missing");
		error = header_add_event(metadata, attr, ids);
	}
	return error;
}

static struct ringtap_error *read_features(struct section_reader *source, const uint64_t *features,
					   uint64_t table_offset, struct metadata *metadata,
					   struct outline *outline)
{
	AUTO(buffer_release) struct buffer entry_bytes = { 0 };
	struct file_section entry = { table_offset, sizeof(entry) };
	uint64_t total = 0;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!feature_is_in(features, feature))
			continue;
		struct cursor table = read_section(source, entry, sizeof(entry), &entry_bytes);
		struct file_section section = cursor_section(&table);

		if (entry_bytes.failed)
			return error_no_memory();
		if (holds(source, section) && (total += section.size) > FEATURE_SIZE_LIMIT)
			return error_past_limit(FEATURE_SIZE_LIMIT / MIB, "MiB of features");
		if (!table.failed &&
		    !read_section(source, section, SIZE_MAX, metadata_set(metadata, feature))
			     .failed) {
			outline->feature_offsets[feature] = section.offset;
		} else if (!outline->lacks_features) {
			outline->lacks_features = true;
			outline->lacking_at = MIN(entry.offset, source->size);
		}
		entry.offset += sizeof(entry);
	}
	return NULL;
}

/*
 * Our files start with an identity record and a checkpoint. That checkpoint's table points to the
 * features before the records, so it works wherever the file was truncated. Sets `*table` to its
 * offset.
 */
static struct ringtap_error *read_identity(struct section_reader *source, const char *name,
					   struct outline *outline, uint64_t *table,
					   struct private_identity *identity)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };
	struct file_section first = { outline->header.data.offset, 8 + PRIVATE_IDENTITY_SIZE };
	struct cursor record = read_section(source, first, first.size, &bytes);

	if (cursor_u32(&record) != RECORD_PRIVATE || cursor_u16(&record) != PRIVATE_IDENTITY)
		return NULL;
	*table = first.offset + cursor_u16(&record) + CHECKPOINT_SIZE;
	return header_check_identity(record, name, &outline->is_ours, identity);
}

static bool ends_in_last_record(struct section_reader *source, uint64_t end)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };
	struct cursor record = read_section(source, (struct file_section){ end - 8, 8 }, 8, &bytes);

	return cursor_u32(&record) == RECORD_PRIVATE && cursor_u16(&record) == PRIVATE_FINISHED;
}

static bool ends_in_footer(struct section_reader *source)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };
	struct file_section magic = { source->size - sizeof(PRIVATE_MAGIC), sizeof(PRIVATE_MAGIC) };
	struct cursor end = read_section(source, magic, magic.size, &bytes);

	return !end.failed && memcmp(end.at, PRIVATE_MAGIC, sizeof(PRIVATE_MAGIC)) == 0;
}

struct ringtap_error *header_read(int fd, const char *name, struct metadata *metadata,
				  struct outline *outline)
{
	struct section_reader source = { .fd = fd, .swapped = metadata->swapped };
	const struct file_header *header = &outline->header;
	struct private_identity identity = { 0 };
	struct ringtap_error *error;
	struct stat status;
	uint64_t first_table = 0;

	if (fstat(fd, &status))
		return error_system(errno, "cannot read %s", name);
	outline->file_size = source.size = (uint64_t)status.st_size;
	source.budget = 2 * source.size;
	if (!read_fixed_part(&source, &outline->header))
		return damaged(name, "it ends within its header");
	error = read_events(&source, header, name, metadata)
			?: read_identity(&source, name, outline, &first_table, &identity);
	/* Running out of memory for a section must not look like a missing section. */
	if (error || source.ran_out_of_memory)
		return source.ran_out_of_memory ? error_first(error_no_memory(), error) : error;
	if (header->data.offset > source.size || header->data.size > INT64_MAX)
		return damaged(name, "its records are missing");

	uint64_t end = header->data.offset + header->data.size;
	/* A writer that was killed leaves valid records beyond the data size in its last header. */
	bool knows_end = outline->is_ours ? ends_in_last_record(&source, end) : header->data.size;

	outline->records_end = knows_end ? end : UINT64_MAX;
	outline->lacks_footer = outline->is_ours && knows_end && !ends_in_footer(&source);
	if (knows_end)
		error = read_features(&source, header->features, end, metadata, outline);
	if (!error && outline->is_ours && (!knows_end || outline->lacks_features))
		error = read_features(&source, identity.features, first_table, metadata, outline);
	return error
		       ?: source.ran_out_of_memory || metadata_failed(metadata) ? error_no_memory()
										: NULL;
}
