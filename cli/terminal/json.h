/* Builds JSON. A value that is NULL for lack of memory makes its container NULL too. */
#pragma once

#include <jansson.h>
#include <ringtap/recording.h>

#include "cli.h"

struct field {
	const char *name;
	json_t *value;
};

/* These take over their values. */
json_t *object_of(const struct field *fields, size_t count);
json_t *object_with(json_t *object, const char *name, json_t *value);
json_t *array_with(json_t *array, json_t *value);
/* Prints to stdout, or prints an error and returns false. */
bool print_json(json_t *value);

json_t *number_of(uint64_t value);
/*
 * Gives JSON's null for NULL. Text that is not UTF-8 is escaped as for a terminal, since JSON
 * cannot hold it.
 */
json_t *string_of(const char *text);
/* The recording's date in ISO 8601, or null if it has none. */
json_t *date_of(const struct ringtap_recording *recording);
/* The recording's warnings, as a list of objects with a kind, a label and a text. */
json_t *warnings_of(const struct ringtap_recording *recording);
