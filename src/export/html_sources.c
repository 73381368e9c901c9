/* The report's sites, and the source text around them. A file that cannot be read has no text. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "export/escape.h"
#include "export/html.h"

enum {
	CONTEXT_LINES = 3,
	MOST_COLUMNS = 200,
	TAB_COLUMNS = 4,
	MOST_FILE_BYTES = 4 << 20,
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
	struct buffer contents;
	struct buffer line;
	size_t copied;
};

static void encoder_release(struct encoder *encoder)
{
	vector_for_each(source, &encoder->sources)
		vector_release(&source->lines);
	vector_release(&encoder->sources);
	map_release(&encoder->numbers);
	buffer_release(&encoder->contents);
	buffer_release(&encoder->line);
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

/*
 * Reads only as many bytes as the file's size says, which in /proc is none. The path comes from
 * whoever built the program, so root copies only world-readable files.
 */
static bool read_source(const char *path, struct buffer *contents)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	struct stat status;

	contents->size = 0;
	if (fd < 0 || fstat(fd, &status) || !status.st_size || status.st_size > MOST_FILE_BYTES ||
	    (!geteuid() && !(status.st_mode & S_IROTH)))
		return false;
	void *bytes = buffer_extend(contents, (size_t)status.st_size);

	return bytes && file_read_at(fd, bytes, contents->size, 0) &&
	       !memchr(bytes, '\0', contents->size);
}

static void write_line(struct encoder *encoder, const char *start, const char *end)
{
	struct buffer *text = &encoder->writer->text, *line = &encoder->line;
	size_t size_before = text->size;

	if (end > start && end[-1] == '\r')
		end--;
	for (line->size = 0; start < end; start++) {
		if (*start == '\t')
			buffer_printf(line, "%*s", TAB_COLUMNS - (int)(line->size % TAB_COLUMNS),
				      "");
		else
			buffer_add(line, start, 1);
	}
	buffer_add_zeros(line, 1);
	if (!line->failed)
		add_shortened(text, SYNTAX_JSON_IN_XML, (const char *)line->bytes, MOST_COLUMNS);
	encoder->copied += text->size - size_before;
}

static int compare_lines(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static void write_excerpts(struct encoder *encoder, struct source *source)
{
	struct buffer *text = &encoder->writer->text;
	const char *start = (const char *)encoder->contents.bytes, *separator = "";
	const char *limit = start + encoder->contents.size;
	size_t next = 0;

	vector_sort(&source->lines, compare_lines);
	for (uint32_t number = 1; start < limit && encoder->copied < MOST_COPIED_BYTES; number++) {
		const char *end = memchr(start, '\n', (size_t)(limit - start)) ?: limit;

		while (source->lines.items[next] + (uint64_t)CONTEXT_LINES < number)
			if (++next == source->lines.count)
				return;
		if (source->lines.items[next] <= number + CONTEXT_LINES) {
			buffer_printf(text, "%s\"%u\":\"", separator, number);
			write_line(encoder, start, end);
			add_text(text, "\"");
			separator = ",";
		}
		start = end < limit ? end + 1 : limit;
	}
}

static void write_files(struct encoder *encoder)
{
	struct buffer *text = &encoder->writer->text;

	add_text(text, "\"files\":[");
	vector_for_each(source, &encoder->sources) {
		add_text(text,
			 source == encoder->sources.items ? "{\"path\":\"" : ",\n{\"path\":\"");
		add_escaped(text, SYNTAX_JSON_IN_XML, source->path);
		add_text(text, "\",\"lines\":{");
		if (read_source(source->path, &encoder->contents))
			write_excerpts(encoder, source);
		add_text(text, "}}");
		stream_writer_drain(encoder->writer);
	}
	add_text(text, "]");
}

bool html_write_sites(const struct html_model *model, struct stream_writer *writer)
{
	AUTO(encoder_release) struct encoder encoder = { .writer = writer };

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
	write_files(&encoder);
	return !encoder.contents.failed && !encoder.line.failed;
}
