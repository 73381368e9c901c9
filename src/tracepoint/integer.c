#include "tracepoint/integer.h"

static const struct integer_type widest = { 64, false };

struct integer_type integer_of_size(uint64_t size, bool is_signed)
{
	return size <= sizeof(uint64_t) && is_power_of_two(size)
		       ? (struct integer_type){ (uint8_t)(8 * size), is_signed }
		       : widest;
}

static bool take_prefix(const char **name, const char *prefix)
{
	const bool is_there = starts_with(*name, prefix);

	*name += is_there ? strlen(prefix) : 0;
	return is_there;
}

struct integer_type integer_named(const char *name, uint8_t long_size)
{
	const struct {
		const char *name;
		uint8_t size;
	} types[] = { { "char", 1 }, { "short", 2 },	    { "int", 4 },
		      { "", 4 },     { "long", long_size }, { "long long", 8 } };

	take_prefix(&name, "__");
	if (*name == 's' || *name == 'u') {
		char *end;
		const uint64_t bits = strtoull(name + 1, &end, 10);

		if (bits && !*end)
			return integer_of_size(bits / 8, *name == 's');
	}
	const bool is_unsigned = take_prefix(&name, "unsigned");
	const bool says_signed = take_prefix(&name, "signed");

	take_prefix(&name, " ");
	/* The kernel's plain char has no sign. */
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (strcmp(name, types[i].name) == 0)
			return integer_of_size(types[i].size,
					       says_signed || (!is_unsigned && types[i].size > 1));
	return widest;
}

struct integer_type integer_of_literal(const char *literal, uint8_t long_size)
{
	char *suffix;
	const uint64_t value = strtoull(literal, &suffix, 0);
	const bool is_unsigned = strpbrk(suffix, "uU");
	uint8_t size = strcasestr(suffix, "ll") ? 8 : strpbrk(suffix, "lL") ? long_size : 4;

	/* A decimal number without a U takes a wider type rather than lose its sign. */
	if (value > (is_unsigned || *literal == '0' ? UINT32_MAX : INT32_MAX))
		size = 8;
	return integer_of_size(size, !is_unsigned && value <= (size == 8 ? INT64_MAX : INT32_MAX));
}

struct integer_type integer_promoted(struct integer_type type)
{
	return type.bits < 32 ? INTEGER_INT : type;
}

struct integer_type integer_common(struct integer_type left, struct integer_type right)
{
	left = integer_promoted(left);
	right = integer_promoted(right);
	if (left.bits != right.bits)
		return left.bits > right.bits ? left : right;
	return left.is_signed ? right : left;
}
