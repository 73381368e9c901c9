/* ringtap report --json. docs/reading.md promises its shape: add to it, but change nothing. */
#include <stdlib.h>

#include "report/report.h"
#include "terminal/json.h"

enum {
	SHAPE_VERSION = 1
};

static json_t *describe_cost(struct ringtap_cost cost)
{
	const struct field fields[] = {
		{ "samples", number_of(cost.samples) },
		{ "weight", number_of(cost.weight) },
	};

	return object_of(fields, COUNT_OF(fields));
}

static json_t *with_frame(json_t *object, const struct ringtap_frame *frame, uint32_t keys)
{
	if (keys & (RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION)) {
		object = object_with(object, "dso", string_of(frame->binary));
		object = object_with(object, "path", string_of(frame->path));
		object = object_with(object, "kernel",
				     json_boolean(frame->flags & RINGTAP_FRAME_KERNEL));
	}
	if (keys & RINGTAP_KEY_FUNCTION || (keys & RINGTAP_KEY_LINE && !frame->file)) {
		object = object_with(object, "symbol", string_of(frame->function));
		object = object_with(object, "named",
				     json_boolean(!(frame->flags & RINGTAP_FRAME_UNNAMED)));
		object = object_with(object, "inlined",
				     json_boolean(frame->flags & RINGTAP_FRAME_INLINED));
	}
	if (keys & RINGTAP_KEY_LINE) {
		object = object_with(object, "file", string_of(frame->file));
		object = object_with(object, "line",
				     frame->line ? number_of(frame->line) : json_null());
	}
	return object;
}

static json_t *describe_fields(const struct ringtap_row *row, const struct report_style *style)
{
	json_t *object = json_object();

	for (size_t i = 0; i < style->field_key_count; i++)
		object = object_with(object, style->field_keys[i].name, string_of(row->fields[i]));
	return object;
}

static json_t *describe_row(const struct ringtap_row *row, const struct report_style *style)
{
	const uint32_t keys = style->key_set;
	json_t *object = json_object();

	if (keys & RINGTAP_KEY_COMM)
		object = object_with(object, "comm", string_of(row->comm));
	if (keys & RINGTAP_KEY_PID)
		object = object_with(object, "pid", json_integer(row->pid));
	if (keys & RINGTAP_KEY_TID)
		object = object_with(object, "tid", json_integer(row->tid));
	if (keys & RINGTAP_KEY_CPU)
		object = object_with(object, "cpu", json_integer(row->cpu));
	if (style->field_key_count)
		object = object_with(object, "fields", describe_fields(row, style));
	object = with_frame(object, row->frame, keys);
	object = object_with(object, "self", describe_cost(row->self));
	return object_with(object, "total", describe_cost(row->total));
}

static json_t *describe_rows(const struct report_subject *subject, const struct report_style *style)
{
	const struct ringtap_row **rows = report_order_rows(subject, style);
	json_t *list = rows ? json_array() : NULL;

	for (size_t i = 0; list && rows[i]; i++) {
		if (report_row_reaches_limit(subject, style, rows[i]))
			list = array_with(list, describe_row(rows[i], style));
	}
	free((void *)rows);
	return list;
}

static json_t *describe_node(const struct ringtap_node *node, size_t depth)
{
	static const char *const kinds[] = {
		[RINGTAP_NODE_ROOT] = "root",
		[RINGTAP_NODE_COMM] = "comm",
		[RINGTAP_NODE_CUT] = "cut",
		[RINGTAP_NODE_FUNCTION] = "function",
	};
	const struct field fields[] = {
		{ "depth", number_of(depth) },		 { "kind", string_of(kinds[node->kind]) },
		{ "name", string_of(node->name) },	 { "self", describe_cost(node->self) },
		{ "total", describe_cost(node->total) },
	};
	json_t *object = object_of(fields, COUNT_OF(fields));

	return node->frame ? with_frame(object, node->frame, RINGTAP_KEY_FUNCTION) : object;
}

/* A flat list, because many parsers refuse to nest as deep as a stack can. */
static json_t *describe_tree(const struct report_subject *subject, const struct report_style *style)
{
	double limit = style->has_tree_limit ? style->tree_limit : style->limit;
	struct ringtap_tree *tree;
	size_t depth = 0;

	if (failed(ringtap_tree_new(subject->profile, subject->event, style->order, &tree)))
		return NULL;

	json_t *list = json_array();

	for (const struct ringtap_node *node = ringtap_tree_root(tree); node && list;) {
		bool is_shown = report_percent(subject, node->total) >= limit;

		if (is_shown)
			list = array_with(list, describe_node(node, depth));
		if (is_shown && node->first_child) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; depth && !node->next_sibling; depth--)
			node = node->parent;
		node = node->next_sibling;
	}
	ringtap_tree_free(tree);
	return list;
}

static json_t *describe_events(const struct report *report)
{
	const struct report_style *style = &report->style;
	json_t *list = json_array();

	for (size_t i = 0; i < report->subject_count; i++) {
		const struct report_subject *subject = &report->subjects[i];
		const struct field fields[] = {
			{ "name", string_of(subject->name) },
			{ "samples", number_of(subject->cost.samples) },
			{ "weight", number_of(subject->cost.weight) },
			{ "measure", string_of(subject->measure->name) },
			{ "unit", string_of(subject->measure->unit) },
			{ "rows", describe_rows(subject, style) },
			{ "tree", style->show_tree ? describe_tree(subject, style) : json_null() },
		};

		list = array_with(list, object_of(fields, COUNT_OF(fields)));
	}
	return list;
}

static json_t *describe_nameless(const struct report *report)
{
	static const char *const causes[] = {
		[RINGTAP_NAMELESS_MISSING] = "missing",
		[RINGTAP_NAMELESS_REPLACED] = "replaced",
		[RINGTAP_NAMELESS_OTHER_KERNEL] = "other_kernel",
		[RINGTAP_NAMELESS_STRIPPED] = "stripped",
		[RINGTAP_NAMELESS_NOT_ELF] = "not_elf",
		[RINGTAP_NAMELESS_GENERATED] = "generated",
	};
	json_t *list = json_array();

	for (size_t i = 0; i < report->nameless_count; i++) {
		const struct ringtap_nameless_binary *binary = report->nameless[i].binary;
		const struct field fields[] = {
			{ "path", string_of(binary->path) },
			{ "build_id", string_of(binary->build_id) },
			{ "cause", string_of(causes[binary->cause]) },
			{ "runtime", string_of(binary->runtime) },
		};

		list = array_with(list, object_of(fields, COUNT_OF(fields)));
	}
	return list;
}

static json_t *describe_keys(const struct report_style *style)
{
	json_t *list = json_array();

	for (size_t i = 0; i < style->key_count; i++)
		list = array_with(list, string_of(style->keys[i]->name));
	return list;
}

bool report_print_json(const struct report *report)
{
	const struct ringtap_recording *recording = report->reading.recording;
	const struct ringtap_health *health = ringtap_recording_health(recording);
	const struct field fields[] = {
		{ "version", number_of(SHAPE_VERSION) },
		{ "command_line", string_of(ringtap_recording_info(recording)->command_line) },
		{ "date", date_of(recording) },
		{ "finished", json_boolean(ringtap_recording_info(recording)->finished) },
		{ "lost", number_of(health->lost) },
		{ "dropped", number_of(health->dropped) },
		{ "warnings", warnings_of(recording) },
		{ "sort", describe_keys(&report->style) },
		{ "without_symbols", describe_nameless(report) },
		{ "events", describe_events(report) },
	};

	return print_json(object_of(fields, COUNT_OF(fields)));
}
