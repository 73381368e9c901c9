/* A tracepoint's fields, copied out of its parsed format. */
#include <event-parse.h>
#include <ringtap/schema.h>

#include "event/tracepoint.h"
#include "source/source.h"

struct field {
	struct ringtap_field shown; /* first, so that a public pointer converts to this struct */
	struct tep_format_field place;
	bool swapped;
};

struct ringtap_schema {
	VECTOR(struct field) fields;
	struct arena texts;
};

static void classify(struct ringtap_field *field, const struct tep_format_field *from)
{
	const bool is_array = from->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
	const unsigned size = is_array ? from->elementsize : (unsigned)from->size;

	field->size = is_integer_size(size) ? size : 1;
	field->is_signed = from->flags & TEP_FIELD_IS_SIGNED && field->size == size;
	/* libtraceevent also takes an array of u8, such as an IP address, for a string. */
	if (is_array && size == 1 && strstr(from->type, "char") && !strstr(from->type, "unsigned"))
		field->kind = RINGTAP_FIELD_TEXT;
	else if (is_array || field->size != size)
		field->kind = RINGTAP_FIELD_ARRAY;
	else
		field->kind = RINGTAP_FIELD_NUMBER;
}

static bool add_fields(struct ringtap_schema *schema, const struct tep_format_field *from,
		       bool swapped, bool are_common)
{
	for (; from; from = from->next) {
		struct field field = {
			.shown.name =
				arena_copy(&schema->texts, from->name, strlen(from->name) + 1),
			.shown.type =
				arena_copy(&schema->texts, from->type, strlen(from->type) + 1),
			.shown.is_common = are_common,
			.place = { .offset = from->offset,
				   .size = from->size,
				   .flags = from->flags },
			.swapped = swapped,
		};

		classify(&field.shown, from);
		if (!field.shown.name || !field.shown.type || !vector_push(&schema->fields, field))
			return false;
	}
	return true;
}

/* `format` may be NULL. */
static struct ringtap_error *schema_new(const struct tracepoint_format *format,
					struct ringtap_schema **result)
{
	struct ringtap_schema *schema = calloc(1, sizeof(*schema));

	if (!schema ||
	    (format &&
	     !(add_fields(schema, format->event->format.common_fields, format->swapped, true) &&
	       add_fields(schema, format->event->format.fields, format->swapped, false)))) {
		ringtap_schema_free(schema);
		return error_no_memory();
	}
	*result = schema;
	return NULL;
}

struct ringtap_error *ringtap_schema_of_event(struct ringtap_source *source, uint32_t event,
					      struct ringtap_schema **schema)
{
	const struct tracepoint_format *format;

	if (!ringtap_source_event(source, event))
		return error_new(RINGTAP_ERROR_INVALID, "%s has no event %u", source->name, event);
	return source_find_format(source, event, &format) ? schema_new(format, schema)
							  : error_no_memory();
}

struct ringtap_error *ringtap_schema_of_tracepoint(uint64_t id, struct ringtap_schema **schema)
{
	AUTO(event_spec_release) struct event_spec spec = { .attr.config = id };
	AUTO(tracepoint_format_release) struct tracepoint_format format = { 0 };
	AUTO_FREE char *root = NULL;
	struct ringtap_error *error = tracefs_find(NULL, &root) ?: tracepoint_describe(&spec, root);

	if (error)
		return error;
	const struct tracepoint_description description = {
		.system = spec.system,
		.format = cursor_over(spec.format, strlen(spec.format)),
		.strings = cursor_over("", 0),
		.is_big_endian = HOST_IS_BIG_ENDIAN,
		.long_size = sizeof(long),
	};
	const bool is_parsed = tracepoint_format_parse(&format, &description);

	if (format.ran_out_of_memory)
		return error_no_memory();
	if (!is_parsed)
		return error_advise(error_new(RINGTAP_ERROR_FORMAT,
					      "cannot parse the format of tracepoint %llu",
					      spec.attr.config),
				    "a newer libtraceevent may know it");
	return schema_new(&format, schema);
}

void ringtap_schema_free(struct ringtap_schema *schema)
{
	if (!schema)
		return;
	vector_release(&schema->fields);
	arena_release(&schema->texts);
	free(schema);
}

const struct ringtap_field *ringtap_schema_field(const struct ringtap_schema *schema,
						 uint32_t index)
{
	return index < schema->fields.count ? &schema->fields.items[index].shown : NULL;
}

bool ringtap_field_find(const struct ringtap_field *shown, const void *raw, uint32_t raw_size,
			struct ringtap_span *value)
{
	const struct field *field = (const struct field *)shown;
	struct tracepoint_record record = { .bytes = cursor_over(raw, raw_size) };

	if (!raw)
		return false;
	record.bytes.swapped = field->swapped;
	const struct cursor bytes = tracepoint_field(&record, &field->place);
	size_t size = cursor_left(&bytes);

	if (record.is_unsound)
		return false;
	if (shown->kind == RINGTAP_FIELD_TEXT)
		size = strnlen((const char *)bytes.at, size);
	*value = (struct ringtap_span){ bytes.at, bytes.at + (size & ~(shown->size - (size_t)1)) };
	return true;
}

uint64_t ringtap_field_number(const struct ringtap_field *shown, const void *bytes)
{
	struct cursor number = cursor_over(bytes, shown->size);

	number.swapped = ((const struct field *)shown)->swapped;
	const uint64_t value = shown->size == 1	  ? cursor_u8(&number)
			       : shown->size == 2 ? cursor_u16(&number)
			       : shown->size == 4 ? cursor_u32(&number)
						  : cursor_u64(&number);
	const struct integer_type type = { (uint8_t)(8 * shown->size), shown->is_signed };

	return integer_converted(value, type);
}
