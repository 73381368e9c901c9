/* The report's sites, and the source text around them. A file that has changed has no text. */
#include "annotation/source_files.h"
#include "export/escape.h"
#include "export/html.h"

enum {
	CONTEXT_LINES = 3,
	MOST_COLUMNS = 200,
	MOST_COPIED_BYTES = 8 << 20, /* of all files together */
};

struct source {
	const char *path;
	VECTOR(uint32_t) lines; /* the lines that have samples */
};

struct encoder {
	struct stream_writer *writer;
	VECTOR(struct source) sources;
	struct map numbers; /* a path's address -> its source + 1 */
	const struct map *built;
	uint64_t recorded;
	size_t copied;
};

static void encoder_release(struct encoder *encoder)
{
	vector_for_each(source, &encoder->sources)
		vector_release(&source->lines);
	vector_release(&encoder->sources);
	map_release(&encoder->numbers);
}

/* Returns the number of the site's source + 1, or 0 if memory ran out. */
static size_t note_line(struct encoder *encoder, const struct html_site *site)
{
	size_t number = map_number(&encoder->numbers, (uintptr_t)site->file);

	if (!number) {
		number = encoder->sources.count + 1;
		if (!vector_push(&encoder->sources, (struct source){ .path = site->file }) ||
		    !map_set_number(&encoder->numbers, (uintptr_t)site->file, number))
			return 0;
	}
	struct source *source = &encoder->sources.items[number - 1];

	return vector_push(&source->lines, site->line) ? number : 0;
}

static int compare_lines(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static void write_excerpts(struct encoder *encoder, struct source *source,
			   const struct source_file *file)
{
	struct buffer *text = &encoder->writer->text;
	uint64_t next = 1;

	vector_sort(&source->lines, compare_lines);
	vector_for_each(line, &source->lines) {
		const uint64_t end = MIN(*line + (uint64_t)CONTEXT_LINES, file->lines.count);

		for (uint64_t at = MAX(next + CONTEXT_LINES, *line) - CONTEXT_LINES;
		     at <= end && encoder->copied < MOST_COPIED_BYTES; at++) {
			const size_t size_before = text->size;

			buffer_printf(text, "%s\"%u\":\"", next > 1 ? "," : "", (uint32_t)at);
			add_shortened(text, SYNTAX_JSON_IN_XML,
				      source_file_line(file, (uint32_t)at), MOST_COLUMNS);
			add_text(text, "\"");
			encoder->copied += text->size - size_before;
			next = at + 1;
		}
	}
}

static bool write_files(struct encoder *encoder)
{
	struct buffer *text = &encoder->writer->text;

	add_text(text, "\"files\":[");
	vector_for_each(source, &encoder->sources) {
		AUTO(source_files_release)
		struct source_files files = { map_number(encoder->built, (uintptr_t)source->path),
					      encoder->recorded, .is_shared = true };
		const struct source_file *file = source_files_find(&files, source->path);

		if (!file)
			return false;
		add_text(text,
			 source == encoder->sources.items ? "{\"path\":\"" : ",\n{\"path\":\"");
		add_escaped(text, SYNTAX_JSON_IN_XML, source->path);
		buffer_printf(text, "\",\"isChanged\":%s,\"lines\":{",
			      file->is_changed ? "true" : "false");
		if (!file->is_changed)
			write_excerpts(encoder, source, file);
		add_text(text, "}}");
		stream_writer_drain(encoder->writer);
	}
	add_text(text, "]");
	return true;
}

bool html_write_sites(const struct html_model *model, const struct ringtap_export_options *options,
		      struct stream_writer *writer)
{
	AUTO(encoder_release)
	struct encoder encoder = { .writer = writer,
				   .built = &model->built,
				   .recorded = ringtap_recording_info(options->recording)->date };

	add_text(&writer->text, "\"sites\":[");
	for (uint32_t i = 0; i < model->sites.entries.count; i++) {
		const struct html_site *site = intern_at(&model->sites, i);

		buffer_printf(&writer->text, "%s[%u", i ? "," : "", site->function);
		if (site->file) {
			size_t number = note_line(&encoder, site);

			if (!number)
				return false;
			buffer_printf(&writer->text, ",%zu,%u", number - 1, site->line);
		}
		add_text(&writer->text, "]");
		stream_writer_drain(writer);
	}
	add_text(&writer->text, "],\n");
	return write_files(&encoder);
}
