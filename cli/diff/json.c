/* A comparison as JSON. */
#include "terminal/json.h"

#include "diff/diff.h"

static json_t *json_of_cost(struct ringtap_cost cost)
{
	return object_of((struct field[]){ { "samples", number_of(cost.samples) },
					   { "weight", number_of(cost.weight) } },
			 2);
}

static json_t *json_of_change(const struct ringtap_change *change)
{
	const struct field fields[] = {
		{ "function", string_of(change->function) },
		{ "binary", string_of(change->binary) },
		{ "before", json_of_cost(change->before) },
		{ "after", json_of_cost(change->after) },
		{ "percent", json_real(100 * change->growth) },
		{ "verdict", string_of(diff_verdict(change)) },
	};

	return object_of(fields, COUNT_OF(fields));
}

/* Outermost first. */
static json_t *json_of_path(const struct ringtap_node *last)
{
	if (!last)
		return json_null();
	json_t *inwards = json_array(), *outwards = json_array();

	for (const struct ringtap_node *node = last; node->parent; node = node->parent)
		outwards = array_with(outwards, string_of(node->name));
	for (size_t i = json_array_size(outwards); i-- > 0;)
		inwards = array_with(inwards, json_incref(json_array_get(outwards, i)));
	if (!outwards)
		inwards = array_with(inwards, NULL);
	json_decref(outwards);
	return inwards;
}

static json_t *json_of_cause(const struct ringtap_change *cause)
{
	return object_with(object_with(json_of_change(cause), "path", json_of_path(cause->path)),
			   "innermost", string_of(cause->innermost));
}

static json_t *json_of_note(const struct ringtap_warning *note)
{
	const struct field fields[] = {
		{ "kind", string_of(note->kind) },
		{ "label", string_of(note->label) },
		{ "text", string_of(note->text) },
	};

	return object_of(fields, COUNT_OF(fields));
}

static json_t *json_of_side(const struct reading *reading)
{
	const struct field fields[] = {
		{ "path", string_of(reading->path) },
		{ "date", date_of(reading->recording) },
		{ "elapsed", number_of(ringtap_recording_info(reading->recording)->elapsed) },
		{ "warnings", warnings_of(reading->recording) },
	};

	return object_of(fields, COUNT_OF(fields));
}

bool diff_print_json(const struct comparison *comparison)
{
	const struct ringtap_diff *diff = comparison->diff;
	json_t *causes = json_array(), *changes = json_array(), *notes = json_array();

	for (size_t i = 0; diff_lists(comparison, ringtap_diff_cause(diff, i)); i++)
		causes = array_with(causes, json_of_cause(ringtap_diff_cause(diff, i)));
	for (size_t i = 0; diff_lists(comparison, ringtap_diff_change(diff, i)); i++)
		changes = array_with(changes, json_of_change(ringtap_diff_change(diff, i)));
	for (size_t i = 0; ringtap_diff_note(diff, i); i++)
		notes = array_with(notes, json_of_note(ringtap_diff_note(diff, i)));
	const struct field fields[] = {
		{ "version", number_of(1) },
		{ "event", string_of(comparison->event) },
		{ "unit", string_of(comparison->measure->unit) },
		{ "before", json_of_side(&comparison->before) },
		{ "after", json_of_side(&comparison->after) },
		{ "notes", notes },
		{ "total", json_of_change(ringtap_diff_total(diff)) },
		{ "causes", causes },
		{ "changes", changes },
	};

	return print_json(object_of(fields, COUNT_OF(fields)));
}
