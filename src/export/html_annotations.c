/* The instructions of the report's hottest functions, as web/report/code.js reads them. */
#include <inttypes.h>
#include <ringtap/annotation.h>

#include "export/escape.h"
#include "export/html.h"

/* In percent. */
#define LEAST_SHARE 0.5

enum {
	MOST_FUNCTIONS = 30,
	CONTEXT_LINES = 6,
	MOST_COLUMNS = 200
};

static void add_line(struct buffer *text, const struct ringtap_annotation_facts *facts,
		     const struct ringtap_line *line)
{
	static const char *const kinds[] = { "part", "inlined", "source", "instruction", "gap" };

	buffer_printf(text, "[\"%s\",%u,%.4g,%.4g,\"%s\",\"", kinds[line->kind], line->depth,
		      ringtap_cost_percent(line->self, facts->self),
		      ringtap_cost_percent(line->total, facts->total), line->arrows);
	if (line->kind == RINGTAP_LINE_INSTRUCTION) {
		buffer_printf(text, "%" PRIx64, line->address);
	} else if (line->kind == RINGTAP_LINE_SOURCE) {
		add_escaped(text, SYNTAX_JSON_IN_XML, basename(line->file));
		buffer_printf(text, ":%u", line->line);
	}
	add_text(text, "\",\"");
	add_shortened(text, SYNTAX_JSON_IN_XML, line->text, MOST_COLUMNS);
	add_text(text, "\"]");
}

static void write_annotation(const struct ringtap_annotation *annotation, size_t rank,
			     struct stream_writer *writer)
{
	const struct ringtap_annotation_facts *facts = ringtap_annotation_info(annotation);
	const struct ringtap_annotation_note *note;
	struct buffer *text = &writer->text;

	buffer_printf(text, "{\"rank\":%zu,\"hottest\":%zu,\"notes\":[", rank, facts->hottest);
	for (size_t i = 0; (note = ringtap_annotation_note(annotation, i)); i++) {
		add_text(text, i ? ",\"" : "\"");
		add_escaped(text, SYNTAX_JSON_IN_XML, note->text);
		add_text(text, "\"");
	}
	add_text(text, "],\"lines\":[");
	for (size_t i = 0; i < facts->line_count; i++) {
		add_text(text, i ? ",\n" : "");
		add_line(text, facts, ringtap_annotation_line(annotation, i));
		stream_writer_drain(writer);
	}
	add_text(text, "]}");
}

/* Its number in the report. */
static uint32_t number_of(const struct html_model *model, const struct ringtap_frame *frame)
{
	for (uint32_t i = 0; i < model->functions.entries.count; i++) {
		const struct html_function *function = intern_at(&model->functions, i);

		if (function->kind == RINGTAP_NODE_FUNCTION &&
		    model->groups.examples.items[function->group]->identity == frame->identity)
			return i;
	}
	return 0;
}

struct annotator {
	const struct html_model *model;
	struct ringtap_annotation_options options;
	struct stream_writer *writer;
	size_t count;
};

/* Takes the hottest rows whose flags include these. */
static struct ringtap_error *write_rows(struct annotator *annotator,
					const struct ringtap_table *table, uint32_t flags)
{
	const struct ringtap_cost all = ringtap_table_cost(table);
	const struct ringtap_row *row;

	for (size_t i = 0; i < MOST_FUNCTIONS && (row = ringtap_table_row(table, i)) &&
			   ringtap_cost_percent(row->self, all) >= LEAST_SHARE;
	     i++) {
		struct ringtap_annotation *annotation;

		if ((row->frame->flags & flags) != flags || row->frame->kind == RINGTAP_KIND_STATE)
			continue;
		struct ringtap_error *error = ringtap_annotation_new(
			annotator->model->profile, row->frame, &annotator->options, &annotation);

		if (error)
			return error;
		buffer_printf(&annotator->writer->text, "%s\"%u\":", annotator->count ? ",\n" : "",
			      number_of(annotator->model, row->frame));
		write_annotation(annotation, annotator->count++, annotator->writer);
		ringtap_annotation_free(annotation);
	}
	return NULL;
}

struct ringtap_error *html_write_annotations(const struct html_model *model,
					     const struct ringtap_export_options *options,
					     struct stream_writer *writer)
{
	struct annotator annotator = { model,
				       { sizeof(annotator.options), options->event,
					 .recording = options->recording, .context = CONTEXT_LINES,
					 .is_shared = true, .no_source_text = !options->sources },
				       .writer = writer };
	struct ringtap_table *outer = NULL, *all = NULL;
	struct ringtap_error *error = NULL;

	add_text(&writer->text, ",\n\"annotations\":{");
	if (options->annotations &&
	    !(error = ringtap_profile_outer_table(model->profile, options->event, &outer)) &&
	    !(error = write_rows(&annotator, outer, 0)) &&
	    !(error = ringtap_table_new(model->profile, options->event, RINGTAP_KEY_FUNCTION,
					&all)))
		error = write_rows(&annotator, all, RINGTAP_FRAME_INLINED);
	add_text(&writer->text, "}");
	ringtap_table_free(outer);
	ringtap_table_free(all);
	return error;
}
