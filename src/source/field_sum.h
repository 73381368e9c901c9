/* The measure that sums a field of tracepoints, such as the bytes of each write. */
#pragma once

#include <ringtap/measure.h>

#include "base/error.h"
#include "tracepoint/format.h"

/* All zeros sums nothing. */
struct field_sum {
	const char *field; /* the end of the measure's name */
	struct ringtap_measure measure;
	VECTOR(struct summed_event {
		const struct tracepoint_format *format; /* NULL unless it is a tracepoint */
		const struct tep_format_field *field;	/* NULL if it has no such number */
	}) events;
};

/* These two return false if memory ran out. */
MUST_CHECK bool field_sum_init(struct field_sum *sum, const char *field);
/* Takes the source's next event, and gives it the measure if it has the field. */
MUST_CHECK bool field_sum_add_event(struct field_sum *sum, struct ringtap_event *event,
				    const struct tracepoint_format *format);
/* An error if no event has the field. */
MUST_CHECK struct ringtap_error *field_sum_check(const struct field_sum *sum, const char *source);
/* Sets the sample's period. A negative value, such as a failed call's, weighs nothing. */
void field_sum_weigh(const struct field_sum *sum, struct ringtap_sample *sample);
void field_sum_release(struct field_sum *sum);
