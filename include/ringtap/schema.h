/* Schemas: the fields of a tracepoint, and their values in a sample's `raw` bytes. */
#ifndef RINGTAP_SCHEMA_H
#define RINGTAP_SCHEMA_H

#include <ringtap/ring.h>
#include <ringtap/source.h>

/* A schema never changes, and may outlive its source. */
struct ringtap_schema;

enum ringtap_field_kind {
	RINGTAP_FIELD_NUMBER, /* an integer or a pointer */
	RINGTAP_FIELD_TEXT,
	RINGTAP_FIELD_ARRAY, /* of numbers; a field of any other type is an array of bytes */
};

/* It lives as long as its schema. Functions take only the pointer that was handed out. */
struct ringtap_field {
	const char *name;
	const char *type; /* as the kernel declares it, such as "pid_t" */
	enum ringtap_field_kind kind;
	uint32_t size; /* of the number, or of one element: 1, 2, 4 or 8 bytes */
	bool is_signed;
	bool is_common; /* every tracepoint has it, as it has common_pid */
};

/*
 * The schema of a source's event. It has no fields if the event is no tracepoint, or if the source
 * lacks its format. Both this and the next start a child process, as ringtap_sample_trace_text()
 * does.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_schema_of_event(struct ringtap_source *source, uint32_t event,
			struct ringtap_schema **schema);
/* The schema of one of the running kernel's tracepoints, by the `config` of its attr. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_schema_of_tracepoint(uint64_t id, struct ringtap_schema **schema);
RINGTAP_API void ringtap_schema_free(struct ringtap_schema *schema);

/* The common fields come first. NULL past the last. */
RINGTAP_API const struct ringtap_field *ringtap_schema_field(const struct ringtap_schema *schema,
							     uint32_t index);

/*
 * Finds a field's bytes within `raw`: a number, whole elements, or text without its terminator.
 * Returns false if they lie outside, which only damage brings about.
 */
RINGTAP_API bool ringtap_field_find(const struct ringtap_field *field, const void *raw,
				    uint32_t raw_size, struct ringtap_span *value);
/* The number or the element at `bytes`, in any byte order. A signed one has its sign extended. */
RINGTAP_API uint64_t ringtap_field_number(const struct ringtap_field *field, const void *bytes);

#endif
