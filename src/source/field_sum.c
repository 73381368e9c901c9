#include "source/field_sum.h"

#include <event-parse.h>

#define NAME_PREFIX "sum of "

bool field_sum_init(struct field_sum *sum, const char *field)
{
	char *name;

	if (asprintf(&name, NAME_PREFIX "%s", field) < 0)
		return false;
	sum->field = name + strlen(NAME_PREFIX);
	sum->measure = (struct ringtap_measure){ .kind = RINGTAP_MEASURE_FIELD,
						 .name = name,
						 .unit = sum->field };
	return true;
}

static bool is_number(const struct tep_format_field *field)
{
	return !(field->flags &
		 (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_POINTER)) &&
	       is_integer_size((unsigned)field->size);
}

bool field_sum_add_event(struct field_sum *sum, struct ringtap_event *event,
			 const struct tracepoint_format *format)
{
	struct summed_event summed = { format,
				       format ? tep_find_field(format->event, sum->field) : NULL };

	if (summed.field && !is_number(summed.field))
		summed.field = NULL;
	if (summed.field)
		event->field_measure = &sum->measure;
	return vector_push(&sum->events, summed);
}

struct ringtap_error *field_sum_check(const struct field_sum *sum, const char *source)
{
	AUTO(buffer_release) struct buffer names = { 0 };

	vector_for_each(event, &sum->events) {
		if (event->field)
			return NULL;
		if (!event->format || names.size)
			continue;
		for (const struct tep_format_field *field = event->format->event->format.fields;
		     field; field = field->next)
			if (is_number(field))
				buffer_printf(&names, "%s%s", names.size ? ", " : "", field->name);
	}
	struct ringtap_error *error =
		error_new(RINGTAP_ERROR_NOT_FOUND, "no event of %s has a number named '%s'", source,
			  sum->field);

	return names.size && !names.failed
		       ? error_advise(error, "choose from %s", (char *)names.bytes)
		       : error_advise(error, "only tracepoints have fields: record one");
}

void field_sum_weigh(const struct field_sum *sum, struct ringtap_sample *sample)
{
	const struct summed_event *event = &sum->events.items[sample->event];

	if (!event->field)
		return;
	struct tracepoint_record record = { .format = event->format,
					    .bytes = cursor_over(sample->raw, sample->raw_size) };

	record.bytes.swapped = event->format->swapped;
	const uint64_t value = tracepoint_number(
		&record, &(struct term){ .kind = TERM_FIELD, .field = event->field });
	const bool is_negative =
		event->field->flags & TEP_FIELD_IS_SIGNED && value >> (8 * event->field->size - 1);

	sample->period = is_negative ? 0 : value;
}

void field_sum_release(struct field_sum *sum)
{
	free((void *)sum->measure.name);
	vector_release(&sum->events);
}
