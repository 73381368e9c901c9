/* A tracepoint's field of numbers, found once and then read from each sample without a search. */
#pragma once

#include <ringtap/sample.h>

#include "tracepoint/format.h"

/* All zeros is a field that is absent, and reads as 0. */
struct number_field {
	uint32_t offset;
	uint8_t size; /* of one element */
	bool is_signed;
	bool swapped;
};

/* `field` may be NULL. */
struct number_field number_field_of(const struct tracepoint_format *format,
				    const struct tep_format_field *field);
struct number_field number_field_find(const struct tracepoint_format *format, const char *name);

/* An element that lies past the sample's end reads as 0. */
static inline uint64_t number_field_element(struct number_field field,
					    const struct ringtap_sample *sample, uint32_t index)
{
	struct cursor bytes = cursor_over(sample->raw, sample->raw_size);

	bytes.swapped = field.swapped;
	cursor_bytes(&bytes, field.offset + (uint64_t)index * field.size);
	switch (field.size) {
	case 8:
		return cursor_u64(&bytes);
	case 4:
		return field.is_signed ? (uint64_t)(int32_t)cursor_u32(&bytes) : cursor_u32(&bytes);
	case 2:
		return field.is_signed ? (uint64_t)(int16_t)cursor_u16(&bytes) : cursor_u16(&bytes);
	case 1:
		return field.is_signed ? (uint64_t)(int8_t)cursor_u8(&bytes) : cursor_u8(&bytes);
	default:
		return 0;
	}
}

static inline uint64_t number_field_read(struct number_field field,
					 const struct ringtap_sample *sample)
{
	return number_field_element(field, sample, 0);
}
