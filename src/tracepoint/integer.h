/* C's integer types and their conversions, by which the kernel would evaluate a print format. */
#pragma once

#include "base/base.h"

struct integer_type {
	uint8_t bits;
	bool is_signed;
};

/* It leaves any value as it is. */
#define INTEGER_UNKNOWN ((struct integer_type){ 0 })
#define INTEGER_BOOL ((struct integer_type){ 1, false })
#define INTEGER_INT ((struct integer_type){ 32, true })

static inline bool is_integer_size(uint64_t size)
{
	return size <= sizeof(uint64_t) && is_power_of_two(size);
}

/* Cuts a value to the type, and extends it to 64 bits again. */
static inline uint64_t integer_converted(uint64_t value, struct integer_type type)
{
	const unsigned spare = (64U - type.bits) % 64;

	return type.is_signed ? (uint64_t)((int64_t)(value << spare) >> spare)
			      : value << spare >> spare;
}

struct integer_type integer_of_size(uint64_t size, bool is_signed);
/* May be INTEGER_UNKNOWN. */
struct integer_type integer_named(const char *name, uint8_t long_size);
struct integer_type integer_of_literal(const char *literal, uint8_t long_size);
struct integer_type integer_promoted(struct integer_type type);
/* The type in which an operator combines two operands. */
struct integer_type integer_common(struct integer_type left, struct integer_type right);
