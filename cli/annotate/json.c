/* ringtap annotate --json. docs/annotating.md promises its shape: add to it, but change nothing. */
#include "terminal/json.h"

#include <inttypes.h>

#include "annotate/annotate.h"

enum {
	SHAPE_VERSION = 1,
	LONGEST_INSTRUCTION = 15
};

static json_t *describe_cost(struct ringtap_cost cost)
{
	const struct field fields[] = {
		{ "samples", number_of(cost.samples) },
		{ "weight", number_of(cost.weight) },
	};

	return object_of(fields, COUNT_OF(fields));
}

/* An address of the kernel's is too large for most readers' numbers. */
static json_t *with_instruction(json_t *object, const struct ringtap_line *line)
{
	char bytes[2 * LONGEST_INSTRUCTION + 1] = "";

	for (size_t i = 0; i < line->byte_count && i < LONGEST_INSTRUCTION; i++)
		snprintf(bytes + 2 * i, 3, "%02x", line->bytes[i]);
	object = object_with(object, "address", json_sprintf("0x%" PRIx64, line->address));
	object = object_with(object, "bytes", string_of(bytes));
	object = object_with(object, "callee", string_of(line->callee));
	return object_with(object, "target",
			   line->target == RINGTAP_NO_LINE ? json_null() : number_of(line->target));
}

static json_t *describe_line(const struct ringtap_line *line)
{
	static const char *const kinds[] = { "part", "inlined", "source", "instruction", "gap" };
	const struct field fields[] = {
		{ "kind", string_of(kinds[line->kind]) },
		{ "depth", number_of(line->depth) },
		{ "text", string_of(line->text) },
		{ "file", string_of(line->file) },
		{ "line", line->line ? number_of(line->line) : json_null() },
		{ "self", describe_cost(line->self) },
		{ "total", describe_cost(line->total) },
	};
	json_t *object = object_of(fields, COUNT_OF(fields));

	return line->kind == RINGTAP_LINE_INSTRUCTION ? with_instruction(object, line) : object;
}

static json_t *describe_function(const struct ringtap_frame *frame,
				 const struct ringtap_annotation *annotation)
{
	static const char *const views[] = { "both", "instructions", "source" };
	const struct ringtap_annotation_facts *facts = ringtap_annotation_info(annotation);
	json_t *lines = json_array(), *notes = json_array();
	const struct ringtap_annotation_note *note;

	for (size_t i = 0; i < facts->line_count; i++)
		lines = array_with(lines, describe_line(ringtap_annotation_line(annotation, i)));
	for (size_t i = 0; (note = ringtap_annotation_note(annotation, i)); i++)
		notes = array_with(notes, object_with(object_with(json_object(), "kind",
								  string_of(note->kind)),
						      "text", string_of(note->text)));
	const struct field fields[] = {
		{ "symbol", string_of(frame->function) },
		{ "dso", string_of(frame->binary) },
		{ "path", string_of(frame->path) },
		{ "self", describe_cost(facts->self) },
		{ "total", describe_cost(facts->total) },
		{ "view", string_of(views[facts->view]) },
		{ "notes", notes },
		{ "hottest", number_of(facts->hottest) },
		{ "lines", lines },
	};

	return object_of(fields, COUNT_OF(fields));
}

bool annotate_print_json(const struct annotating *annotating)
{
	const struct reading *reading = &annotating->reading;
	json_t *functions = json_array();

	for (size_t i = 0; i < annotating->count; i++) {
		const struct ringtap_frame *frame = annotating->rows[i]->frame;
		struct ringtap_annotation *annotation;

		if (failed(ringtap_annotation_new(reading->profile, frame, &annotating->options,
						  &annotation))) {
			json_decref(functions);
			return false;
		}
		functions = array_with(functions, describe_function(frame, annotation));
		ringtap_annotation_free(annotation);
	}
	const struct field fields[] = {
		{ "version", number_of(SHAPE_VERSION) },
		{ "event", string_of(reading_event_name(reading, annotating->options.event)) },
		{ "cost", describe_cost(ringtap_table_cost(annotating->table)) },
		{ "warnings", warnings_of(reading->recording) },
		{ "functions", functions },
	};

	return print_json(object_of(fields, COUNT_OF(fields)));
}
