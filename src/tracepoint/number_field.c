#include "tracepoint/number_field.h"

#include <event-parse.h>

struct number_field number_field_of(const struct tracepoint_format *format,
				    const struct tep_format_field *field)
{
	if (!field || field->flags & TEP_FIELD_IS_DYNAMIC)
		return (struct number_field){ 0 };
	const unsigned size =
		field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : (unsigned)field->size;

	return (struct number_field){ .offset = (uint32_t)field->offset,
				      .size = is_integer_size(size) ? (uint8_t)size : 0,
				      .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
				      .swapped = format->swapped };
}

struct number_field number_field_find(const struct tracepoint_format *format, const char *name)
{
	return number_field_of(format, tep_find_any_field(format->event, name));
}
