#include "tracepoint/integer.h"

static const struct integer_type widest = { 64, false };

struct integer_type integer_of_size(uint64_t size, bool is_signed)
{
	return is_integer_size(size) ? (struct integer_type){ (uint8_t)(8 * size), is_signed }
				     : widest;
}

/* As in s32, u32, int32_t and uint32_t. */
static struct integer_type with_width_in_name(const char *name)
{
	const bool is_signed = !skip_prefix(&name, "u");
	char *end;

	if (!skip_prefix(&name, "int") && is_signed && !skip_prefix(&name, "s"))
		return INTEGER_UNKNOWN;
	const uint64_t bits = strtoull(name, &end, 10);

	return bits && (!*end || strcmp(end, "_t") == 0) ? integer_of_size(bits / 8, is_signed)
							 : INTEGER_UNKNOWN;
}

struct integer_type integer_named(const char *name, uint8_t long_size)
{
	/* The kernel's plain char has no sign. */
	const struct {
		const char *name;
		uint8_t size;
		bool is_signed;
	} types[] = {
		{ "char", 1, false },
		{ "short", 2, true },
		{ "short int", 2, true },
		{ "", 4, true },
		{ "int", 4, true },
		{ "pid_t", 4, true },
		{ "uint", 4, false },
		{ "long", long_size, true },
		{ "long int", long_size, true },
		{ "off_t", long_size, true },
		{ "ssize_t", long_size, true },
		{ "size_t", long_size, false },
		{ "ulong", long_size, false },
		{ "long long", 8, true },
		{ "long long int", 8, true },
		{ "loff_t", 8, true },
		{ "ktime_t", 8, true },
		{ "time64_t", 8, true },
	};

	if (strcmp(name, "bool") == 0)
		return INTEGER_BOOL;
	if (strchr(name, '*'))
		return integer_of_size(long_size, false);
	skip_prefix(&name, "const ");
	skip_prefix(&name, "__");
	const bool says_unsigned = skip_prefix(&name, "unsigned");
	const bool says_signed = skip_prefix(&name, "signed");

	skip_prefix(&name, " ");
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (strcmp(name, types[i].name) == 0)
			return integer_of_size(types[i].size, says_signed || (types[i].is_signed &&
									      !says_unsigned));
	return with_width_in_name(name);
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
