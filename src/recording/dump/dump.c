/* A recording as it lies in its file: header, events, features, records and footer. */
#include "recording/dump/dump.h"

#include <fcntl.h>
#include <inttypes.h>
#include <ringtap/recording.h>
#include <sys/stat.h>

#include "base/destination.h"
#include "base/file.h"
#include "base/options.h"

struct extraction {
	const char *path; /* of the folder; NULL if payloads are not wanted */
	const struct ringtap_owner *owner;
	struct map begun; /* the AUX rings whose files have been emptied */
};

static void extraction_release(struct extraction *extraction)
{
	map_release(&extraction->begun);
}

static void dump_header(FILE *stream, const struct perf_file *file)
{
	const struct file_header *header = &file->outline.header;
	const bool is_big_endian = file->metadata.swapped != HOST_IS_BIG_ENDIAN;
	struct dump dump =
		dump_over(stream, cursor_over(header, MIN(header->size, sizeof(*header))));

	fprintf(stream, "0x0 HEADER layout=%s byte_order=%s\n",
		file->is_pipe		? "pipe"
		: file->parts.count > 1 ? "folder"
					: "file",
		is_big_endian ? "big" : "little");
	dump_fields(&dump, "magic:x size:u attr_size:u attrs.offset:x attrs.size:u data.offset:x "
			   "data.size:u event_types.offset:x event_types.size:u");
	dump_array(&dump, UINT64_MAX, "features:x");
}

static void dump_events(FILE *stream, const struct perf_file *file)
{
	const struct file_header *header = &file->outline.header;

	for (size_t i = 0; i < file->metadata.events.count; i++) {
		const struct file_event *event = file->metadata.events.items[i];

		fprintf(stream, "\n0x%" PRIx64 " ATTR event=%zu name=",
			header->attrs.offset + i * header->attr_size, i);
		dump_text(stream, event->name ?: "");
		putc('\n', stream);
		dump_attr(stream, &event->attr);
		fprintf(stream, "%10s%-21s", "", "ids");
		vector_for_each(id, &event->ids)
			fprintf(stream, " %" PRIu64, *id);
		putc('\n', stream);
	}
}

/* The table is behind the records. A cut or unfinished file's features came from a checkpoint. */
static void dump_feature_offset(FILE *stream, const struct perf_file *file, size_t index)
{
	const struct file_section *data = &file->outline.header.data;
	uint64_t offset;

	if (!file->outline.lacks_features && file->outline.records_end != UINT64_MAX &&
	    file_read_at(file->parts.items[0].stream.fd, &offset, sizeof(offset),
			 data->offset + data->size + index * sizeof(struct file_section)))
		fprintf(stream, "\n0x%" PRIx64,
			file->metadata.swapped ? __builtin_bswap64(offset) : offset);
	else
		fputs("\n-", stream);
}

static void dump_features(FILE *stream, const struct perf_file *file)
{
	size_t index = 0;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct dump dump = dump_over(stream, metadata_read(&file->metadata, feature));

		if (!metadata_has(&file->metadata, feature))
			continue;
		dump_feature_offset(stream, file, index++);
		fprintf(stream, " FEATURE %s feature=%u size=%zu\n", dump_feature_name(feature),
			feature, cursor_left(&dump.bytes));
		dump_feature(&dump, feature);
		dump_rest(&dump);
	}
}

static void dump_footer(FILE *stream, const struct perf_file *file)
{
	struct private_footer footer;
	const uint64_t offset = file->outline.file_size - sizeof(footer);

	if (!file->outline.is_ours || file->is_pipe ||
	    !file_read_at(file->parts.items[0].stream.fd, &footer, sizeof(footer), offset) ||
	    memcmp(footer.magic, PRIVATE_MAGIC, sizeof(footer.magic)) != 0)
		return;
	struct dump dump = dump_over(stream, cursor_over(&footer, sizeof(footer)));

	dump.bytes.swapped = file->metadata.swapped;
	fprintf(stream, "\n0x%" PRIx64 " RINGTAP_FOOTER\n", offset);
	dump_fields(&dump, "names_size:u version:u magic:s");
}

static struct ringtap_error *make_folder(const struct extraction *extraction)
{
	if (!extraction->path)
		return NULL;
	AUTO(destination_release) struct destination folder = DESTINATION_NONE;
	size_t length = strlen(extraction->path);

	while (length > 1 && extraction->path[length - 1] == '/')
		length--;
	AUTO_FREE char *path = strndup(extraction->path, length);

	return !path ? error_no_memory()
		     : destination_find(&folder, path, extraction->owner) ?: destination_make_folder(&folder);
}

/* Appends the payload of the record that has just been read to the file of its ring. */
static struct ringtap_error *extract(struct extraction *extraction, struct perf_file *file,
				     const struct perf_event_header *record)
{
	struct cursor body = perf_file_body(file, record);
	struct ringtap_error *error = NULL;
	const void *piece;
	AUTO(destination_release) struct destination output = DESTINATION_NONE;
	AUTO(buffer_release) struct buffer path = { 0 };

	cursor_bytes(&body, offsetof(struct auxtrace_record, index) - sizeof(*record));
	const uint32_t ring = cursor_u32(&body);
	const int mode = map_number(&extraction->begun, ring) ? O_APPEND : O_TRUNC;

	buffer_printf(&path, "%s/aux-%u.bin", extraction->path, ring);
	if (path.failed || !map_set_number(&extraction->begun, ring, 1))
		return error_no_memory();
	if ((error = destination_find(&output, (char *)path.bytes, extraction->owner)
			     ?: destination_open(&output, O_WRONLY | O_CREAT | mode, 0600)))
		return error;
	for (size_t size; !(error = stream_payload(&file->part->stream, &piece, &size)) && size;)
		if (!file_write(output.fd, piece, size))
			return destination_failure(output.resolved.path, errno);
	return error;
}

static struct ringtap_error *dump_records(FILE *stream, struct perf_file *file,
					  struct extraction *extraction)
{
	struct ringtap_error *error = NULL;
	struct file_record record;

	while (!error && !ferror(stream) && !(error = perf_file_next(file, &record)) &&
	       record.raw.header) {
		dump_record(stream, file, &record);
		if (extraction->path && record.raw.header->type == RECORD_AUXTRACE)
			error = extract(extraction, file, record.raw.header);
	}
	return error;
}

struct ringtap_error *ringtap_recording_dump(const char *path,
					     const struct ringtap_dump_options *given, FILE *stream)
{
	AUTO(extraction_release) struct extraction extraction = { 0 };
	AUTO(perf_file_release) struct perf_file file = { 0 };
	struct ringtap_dump_options options;
	struct ringtap_error *error = options_import(&options, given);

	if (error)
		return error;
	extraction.path = options.aux_folder;
	extraction.owner = options.owner;
	if ((error = perf_file_open(&file, path, &(struct log){ options.log, options.log_context })
			     ?: make_folder(&extraction)))
		return error;
	if (!metadata_name_events(&file.metadata))
		return error_no_memory();
	dump_header(stream, &file);
	dump_events(stream, &file);
	dump_features(stream, &file);
	if ((error = dump_records(stream, &file, &extraction)))
		return error;
	dump_footer(stream, &file);
	if (fflush(stream) || ferror(stream))
		return error_advise(error_system(errno, "cannot write the dump"),
				    "check that the place it is sent to is open and has room");
	if (extraction.path && !extraction.begun.count)
		log_notice(&file.log, "%s holds no AUX data", file.name);
	return NULL;
}
