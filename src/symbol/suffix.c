#include "symbol/suffix.h"

#include "base/intern.h"

struct known_suffix {
	const char *word;
	bool is_clone;
};

/* Each may be followed by a number. A number alone is how LLVM and GCC rename a namesake. */
static const struct known_suffix known_suffixes[] = {
	{ ".cold", true },	{ ".part", true },	  { ".isra", true },
	{ ".constprop", true }, { ".specialized", true }, { ".localalias", true },
	{ ".lto_priv", false }, { ".llvm", false },	  { ".__uniq", false },
	{ "", false },
};

/* The length of the suffix that starts at the dot `text`, or 0 if it is not this one. */
static size_t match(const char *text, const struct known_suffix *suffix)
{
	size_t length = strlen(suffix->word);

	if (!starts_with(text, suffix->word))
		return 0;
	size_t digits = text[length] == '.' ? strspn(text + length + 1, "0123456789") : 0;

	length += digits ? digits + 1 : 0;
	return text[length] == '.' || !text[length] ? length : 0;
}

/* Reads suffixes from `text` on. Returns where they end, which is at a dot if one is unknown. */
static const char *read_suffixes(const char *text, struct suffixes *suffixes)
{
	for (size_t i = 0; *text && i < COUNT_OF(known_suffixes);) {
		const struct known_suffix *suffix = &known_suffixes[i++];
		size_t length = match(text, suffix);

		if (!length)
			continue;
		suffixes->is_clone |= suffix->is_clone;
		if (!suffix->is_clone)
			suffixes->variant = hash_u64(suffixes->variant) + hash_bytes(text, length);
		text += length;
		i = 0;
	}
	return text;
}

struct suffixes suffixes_of(const char *symbol)
{
	for (const char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
		struct suffixes suffixes = { .stem = (size_t)(dot - symbol) };

		dot = read_suffixes(dot, &suffixes);
		if (!*dot)
			return suffixes;
	}
	return (struct suffixes){ .stem = strlen(symbol) };
}
