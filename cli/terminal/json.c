#include "terminal/json.h"

#include <stdlib.h>
#include <time.h>

#include "terminal/text.h"

json_t *object_with(json_t *object, const char *name, json_t *value)
{
	if (!json_object_set_new(object, name, value))
		return object;
	json_decref(object);
	return NULL;
}

json_t *object_of(const struct field *fields, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		object = object_with(object, fields[i].name, fields[i].value);
	return object;
}

json_t *array_with(json_t *array, json_t *value)
{
	if (!json_array_append_new(array, value))
		return array;
	json_decref(array);
	return NULL;
}

/*
 * Dumps to the stream, because when dumping to memory jansson ignores a failure to write a key, and
 * gives broken JSON.
 */
bool print_json(json_t *value)
{
	/* Escaping all but ASCII also keeps the 8-bit control characters off a terminal. */
	bool printed = !json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);

	if (printed)
		putchar('\n');
	else if (!ferror(stdout))
		say("out of memory");
	json_decref(value);
	return printed || ferror(stdout);
}

json_t *number_of(uint64_t value)
{
	return value > INT64_MAX ? json_real((double)value) : json_integer((json_int_t)value);
}

json_t *string_of(const char *text)
{
	json_t *value = text ? json_string(text) : json_null();

	if (!value && text) {
		char *printable = text_printable(text);

		value = json_string(printable);
		free(printable);
	}
	return value;
}

json_t *date_of(const struct ringtap_recording *recording)
{
	const uint64_t nanoseconds = ringtap_recording_info(recording)->date;
	const time_t seconds = (time_t)(nanoseconds / 1000000000);
	struct tm date;
	char text[32];

	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&seconds, &date));
	return string_of(nanoseconds ? text : NULL);
}

json_t *warnings_of(const struct ringtap_recording *recording)
{
	const struct ringtap_warning *warning;
	json_t *list = json_array();

	for (uint32_t i = 0; (warning = ringtap_recording_warning(recording, i)); i++) {
		const struct field fields[] = {
			{ "kind", string_of(warning->kind) },
			{ "label", string_of(warning->label) },
			{ "text", string_of(warning->text) },
		};

		list = array_with(list, object_of(fields, COUNT_OF(fields)));
	}
	return list;
}
