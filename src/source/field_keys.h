/* Fields of tracepoints as the keys of a table. All zeros has none. */
#pragma once

#include <ringtap/profile.h>

#include "base/error.h"
#include "base/intern.h"
#include "tracepoint/format.h"

struct field_keys {
	const char *names[RINGTAP_FIELD_KEY_LIMIT];
	size_t count;
	struct intern_table texts;
	VECTOR(struct keyed_event {
		const struct tracepoint_format *format; /* NULL unless it is a tracepoint */
		const struct tep_format_field *fields[RINGTAP_FIELD_KEY_LIMIT];
	}) events;
	struct buffer text;
};

MUST_CHECK struct ringtap_error *field_keys_add(struct field_keys *keys, const char *name);
/* An error if no event of the source has one of the fields. */
MUST_CHECK struct ringtap_error *field_keys_bind(struct field_keys *keys,
						 struct ringtap_source *source);
/*
 * Sets the sample's values as text, with "-" for a field that its event lacks. Equal ones are the
 * same pointer. Returns false if memory ran out.
 */
MUST_CHECK bool field_keys_read(struct field_keys *keys, const struct ringtap_sample *sample,
				const char *values[RINGTAP_FIELD_KEY_LIMIT]);
void field_keys_release(struct field_keys *keys);
