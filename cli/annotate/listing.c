#include "annotate/listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "terminal/names.h"
#include "terminal/text.h"

enum {
	COST_WIDTH = 8,
	INDENT = 2,
	LONGEST_NAME = 64,
	DEEPEST_INDENT = 8
};

double listing_share(const struct listing *listing, const struct ringtap_line *line)
{
	const struct ringtap_annotation_facts *facts = ringtap_annotation_info(listing->annotation);

	return MAX(ringtap_cost_percent(line->self, facts->self),
		   ringtap_cost_percent(line->total, facts->total));
}

void listing_measure(struct listing *listing)
{
	const struct ringtap_annotation_facts *facts = ringtap_annotation_info(listing->annotation);
	const struct ringtap_line *line;

	/* A few interrupts do not earn a column. */
	listing->shows_totals = ringtap_cost_percent(facts->self, facts->total) < 97;
	listing->address_width = listing->bytes_width = 0;
	for (size_t i = 0; (line = ringtap_annotation_line(listing->annotation, i)); i++) {
		if (line->kind != RINGTAP_LINE_INSTRUCTION)
			continue;
		listing->address_width =
			MAX(listing->address_width, snprintf(NULL, 0, "%" PRIx64, line->address));
		if (listing->shows_bytes)
			listing->bytes_width = MAX(listing->bytes_width, 3 * (int)line->byte_count);
	}
}

char *listing_titles(const struct listing *listing)
{
	return strdup(listing->shows_totals ? "    Self   Total" : "    Self");
}

static void print_cost(FILE *stream, const struct listing *listing, struct ringtap_cost part,
		       struct ringtap_cost whole)
{
	if (!part.samples)
		fprintf(stream, "%*s", COST_WIDTH, "");
	else if (listing->shows_samples)
		fprintf(stream, "%*s", COST_WIDTH, figure_count(part.samples).text);
	else
		fprintf(stream, "%*.2f%%", COST_WIDTH - 1, ringtap_cost_percent(part, whole));
}

static void print_instruction(FILE *stream, const struct listing *listing,
			      const struct ringtap_line *line)
{
	int used = 0;

	fprintf(stream, "%*" PRIx64 "  ", listing->address_width, line->address);
	for (uint32_t i = 0; listing->shows_bytes && i < line->byte_count; i++)
		used += fprintf(stream, "%02x ", line->bytes[i]);
	fprintf(stream, "%*s", listing->bytes_width - used, "");
	text_print(stream, line->text);
}

/* Among instructions a source line names its file, and loses its indentation. */
static void print_source(FILE *stream, const struct listing *listing,
			 const struct ringtap_line *line)
{
	if (!listing->address_width) {
		fprintf(stream, line->line ? "%5u  " : "    ?  ", line->line);
		text_print(stream, line->text);
		return;
	}
	text_print(stream, basename(line->file));
	fprintf(stream, ":%u  ", line->line);
	text_print(stream, line->text + strspn(line->text, " "));
}

static void print_heading(FILE *stream, const struct ringtap_line *line)
{
	char *name = name_fit(line->text, LONGEST_NAME);

	if (name)
		fputs(name, stream);
	else
		text_print(stream, line->text);
	free(name);
	fputs(line->kind == RINGTAP_LINE_INLINED ? " (inlined)" : "", stream);
	fputs(line->file ? " in " : "", stream);
	text_print(stream, line->file ?: "");
	fputc(':', stream);
}

char *listing_format(const struct listing *listing, const struct ringtap_line *line)
{
	const struct ringtap_annotation_facts *facts = ringtap_annotation_info(listing->annotation);
	const int depth = listing->address_width ? (int)MIN(line->depth, DEEPEST_INDENT) : 0;
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return NULL;
	print_cost(stream, listing, line->self, facts->self);
	if (listing->shows_totals)
		print_cost(stream, listing, line->total, facts->total);
	fprintf(stream, "  %s%s", line->arrows, *line->arrows ? " " : "");
	if (line->kind == RINGTAP_LINE_INSTRUCTION) {
		fputs("    ", stream);
		print_instruction(stream, listing, line);
	} else if (line->kind == RINGTAP_LINE_GAP) {
		fputs("    ...", stream);
	} else {
		fprintf(stream, "%*s", INDENT * depth, "");
		if (line->kind == RINGTAP_LINE_SOURCE)
			print_source(stream, listing, line);
		else
			print_heading(stream, line);
	}
	if (ferror(stream) | fclose(stream)) {
		free(text);
		return NULL;
	}
	return text;
}

const char *listing_cure(const struct ringtap_annotation_note *note)
{
	static const char *const cures[][2] = {
		{ "changed",
		  "build and record it again, or give --changed-sources to see its text" },
		{ "no_source", "--prefix FOLDER and --prefix-strip say where it lies" },
		{ "no_lines", "build it with -g, or install its debug package" },
	};

	for (size_t i = 0; i < COUNT_OF(cures); i++)
		if (strcmp(note->kind, cures[i][0]) == 0)
			return cures[i][1];
	return "";
}
