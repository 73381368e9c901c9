/*
 * The values of flags, as people write them. Arithmetic is exact: no value passes through a float.
 */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "flags/flags.h"

#define SPACE " \t\r\n"
#define SECOND UINT64_C(1000000000)
/* Digits after the ninth decimal place are ignored. */
#define FINEST_SCALE UINT64_C(1000000000)

struct unit {
	const char *names; /* separated by spaces */
	uint64_t size;
};

static const struct unit frequency_units[] = {
	{ "Hz hertz", 1 },
	{ "k kHz", 1000 },
	{ "M MHz", 1000000 },
	{ 0 },
};

static const struct unit size_units[] = {
	{ "B byte bytes", 1 },
	{ "K Ki KB KiB", UINT64_C(1) << 10 },
	{ "M Mi MB MiB", UINT64_C(1) << 20 },
	{ "G Gi GB GiB", UINT64_C(1) << 30 },
	{ "T Ti TB TiB", UINT64_C(1) << 40 },
	{ 0 },
};

static const struct unit time_units[] = {
	{ "ns nsec nanosecond nanoseconds", 1 },
	{ "us \u00b5s \u03bcs usec microsecond microseconds", 1000 },
	{ "ms msec msecs millisecond milliseconds", 1000000 },
	{ "s sec secs second seconds", SECOND },
	{ "m min mins minute minutes", 60 * SECOND },
	{ "h hr hrs hour hours", 3600 * SECOND },
	{ "d day days", 86400 * SECOND },
	{ 0 },
};

/* The syntax of one kind of value. */
struct kind {
	const char *noun;
	const char *advice;
	const struct unit *units; /* terminated by an entry of zeros */
	bool may_round;
	bool has_parts; /* as in 1m30s: ever smaller units, which add up */
};

/* whole + fraction / scale, and the word after it. */
struct number {
	uint64_t whole;
	uint64_t fraction;
	uint64_t scale;
	bool too_large;
	const char *unit;
	size_t unit_length;
	const char *rest; /* after the word and any space */
};

static const char *trim(const char *text, size_t *length)
{
	while (isspace((unsigned char)*text))
		text++;
	*length = strlen(text);
	while (*length && isspace((unsigned char)text[*length - 1]))
		--*length;
	return text;
}

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

static bool read_number(const char *text, struct number *number)
{
	const char *at = text + strspn(text, SPACE);

	*number = (struct number){ .scale = 1 };
	if (!count_digits(*at == '.' ? at + 1 : at))
		return false;
	/* A comma groups thousands in "4,000". In "1,5" it ends the number. */
	for (; isdigit((unsigned char)*at) || (*at == ',' && count_digits(at + 1) == 3); at++) {
		if (*at == ',')
			continue;
		if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
		    __builtin_add_overflow(number->whole, *at - '0', &number->whole))
			number->too_large = true;
	}
	if (*at == '.') {
		for (at++; isdigit((unsigned char)*at); at++) {
			if (number->scale == FINEST_SCALE)
				continue;
			number->fraction = number->fraction * 10 + (uint64_t)(*at - '0');
			number->scale *= 10;
		}
	}
	number->unit = at + strspn(at, SPACE);
	number->unit_length = strcspn(number->unit, SPACE "0123456789");
	at = number->unit + number->unit_length;
	number->rest = at + strspn(at, SPACE);
	return true;
}

/* The size of the number's unit, or 0 if it is none of `units`. */
static uint64_t find_unit(const struct unit *units, const struct number *number)
{
	for (; units->names; units++) {
		for (const char *name = units->names; *name; name += strspn(name, " ")) {
			size_t length = strcspn(name, " ");

			if (length == number->unit_length &&
			    !strncasecmp(name, number->unit, length))
				return units->size;
			name += length;
		}
	}
	return 0;
}

static bool refuse_value(const char *flag, const char *text, const char *trouble,
			 const struct kind *kind)
{
	if (trouble)
		say("%s: '%s' is %s", flag, text, trouble);
	else
		say("%s: '%s' is not %s", flag, text, kind->noun);
	say("%s", kind->advice);
	return false;
}

/* Adds the number to the sum. Returns an error message, or NULL. */
static const char *add_part(const struct number *number, uint64_t unit, const struct kind *kind,
			    uint64_t *amount)
{
	/* fraction * unit / scale, in two parts so that neither can overflow. */
	uint64_t rest = unit % number->scale * number->fraction;
	uint64_t fraction = unit / number->scale * number->fraction + rest / number->scale;
	uint64_t whole;

	if (number->too_large || __builtin_mul_overflow(number->whole, unit, &whole) ||
	    __builtin_add_overflow(*amount, whole, amount) ||
	    __builtin_add_overflow(*amount, fraction, amount))
		return "too large";
	return rest % number->scale && (!kind->may_round || unit == 1) ? "not a whole number"
								       : NULL;
}

/* `bare` is the unit of a number that has none. */
static bool parse_amount(const char *flag, const char *text, const struct kind *kind, uint64_t bare,
			 uint64_t *amount)
{
	const char *start = text + strspn(text, SPACE);
	struct number number = { .rest = start };
	uint64_t last_unit = UINT64_MAX;

	if (*start == '-' && read_number(start + 1, &number))
		return refuse_value(flag, text, "negative", kind);
	*amount = 0;
	number.rest = start;
	do {
		if (!read_number(number.rest, &number))
			return refuse_value(flag, text, NULL, kind);

		bool is_bare = !number.unit_length && !*number.rest && last_unit == UINT64_MAX;
		uint64_t unit = is_bare ? bare : find_unit(kind->units, &number);

		if (!unit || unit >= last_unit || (*number.rest && !kind->has_parts))
			return refuse_value(flag, text, NULL, kind);

		const char *trouble = add_part(&number, unit, kind, amount);

		if (trouble)
			return refuse_value(flag, text, trouble, kind);
		last_unit = unit;
	} while (*number.rest);
	return true;
}

bool is_unit(const char *word)
{
	const struct number number = { .unit = word, .unit_length = strlen(word) };

	return find_unit(frequency_units, &number) || find_unit(size_units, &number) ||
	       find_unit(time_units, &number);
}

bool has_unit_of_time(const char *text)
{
	struct number number;

	return read_number(text, &number) && find_unit(time_units, &number) &&
	       (number.unit_length > 1 || *number.unit != 'M' || *number.rest);
}

bool is_word(const char *text, const char *word)
{
	size_t length;

	text = trim(text, &length);
	return strlen(word) == length && !strncasecmp(text, word, length);
}

static bool check_range(const char *flag, const char *text, uint64_t value, uint64_t least,
			uint64_t most)
{
	if (value >= least && value <= most)
		return true;
	say("%s: '%s' is too %s", flag, text, value < least ? "small" : "large");
	if (most >= INT64_MAX && value < least)
		say("give at least %s", figure_count(least).text);
	else
		say("give a value from %s to %s", figure_count(least).text,
		    figure_count(most).text);
	return false;
}

bool parse_count(const char *flag, const char *text, uint64_t least, uint64_t most, uint64_t *count)
{
	static const struct unit units[] = {
		{ "k", 1000 },
		{ "M", 1000000 },
		{ "G", 1000000000 },
		{ 0 },
	};
	static const struct kind kind = { "a number", "give a whole number, such as 500 or 10k",
					  units, false, false };

	return parse_amount(flag, text, &kind, 1, count) &&
	       check_range(flag, text, *count, least, most);
}

bool parse_frequency(const char *flag, const char *text, uint64_t least, uint64_t most,
		     uint64_t *hertz)
{
	static const struct kind kind = { "a frequency",
					  "give samples per second, such as 999 or 4kHz",
					  frequency_units, false, false };

	return parse_amount(flag, text, &kind, 1, hertz) &&
	       check_range(flag, text, *hertz, least, most);
}

bool parse_size(const char *flag, const char *text, uint64_t *bytes, bool *has_unit)
{
	static const struct kind kind = { "a size", "give a size such as 4096, 512K or 1.5M",
					  size_units, true, false };

	if (has_unit)
		*has_unit = text[strspn(text, SPACE "0123456789.,")] != '\0';
	return parse_amount(flag, text, &kind, 1, bytes);
}

bool parse_duration(const char *flag, const char *text, uint64_t unit, uint64_t *nanoseconds)
{
	static const struct kind kind = { "a duration",
					  "give a duration such as 250ms, 1.5s, 1m30s or 2h",
					  time_units, true, true };

	return parse_amount(flag, text, &kind, unit, nanoseconds);
}

bool parse_percent(const char *flag, const char *text, double *percent)
{
	static const struct unit units[] = { { "%", FINEST_SCALE }, { 0 } };
	static const struct kind kind = { "a percentage",
					  "give a percentage from 0 to 100, such as 0.5 or 5%",
					  units, true, false };
	uint64_t fine;

	if (!parse_amount(flag, text, &kind, FINEST_SCALE, &fine))
		return false;
	if (fine > 100 * FINEST_SCALE)
		return refuse_value(flag, text, "too large", &kind);
	*percent = (double)fine / (double)FINEST_SCALE;
	return true;
}

bool parse_choice(const char *flag, const char *text, const char *const *choices, int *index)
{
	char list[256] = "";

	for (int i = 0; choices[i]; i++) {
		if (is_word(text, choices[i])) {
			*index = i;
			return true;
		}
	}
	for (int i = 0; choices[i]; i++) {
		const char *joint = choices[i + 1] ? ", " : " or ";
		size_t used = strlen(list);

		snprintf(list + used, sizeof(list) - used, "%s%s", i ? joint : "", choices[i]);
	}
	say("%s: '%s' is not one of its choices", flag, text);
	say("give %s", list);
	return false;
}
