/*
 * Each read_ function takes one production of D's ABI, appends its text, and returns if it could.
 */
#include "symbol/demangle_d.h"

#include <ctype.h>

enum {
	DEPTH_LIMIT = 200,
	WORK_LIMIT = 256 * 1024 /* in productions, and bytes read, written or moved */
};

struct reader {
	const char *symbol, *at, *end;
	struct buffer *text;
	size_t work;
	unsigned depth;
};

typedef bool read_fn(struct reader *reader);

static read_fn read_type, read_value, read_symbol, read_identifier;

static bool charge(struct reader *reader, size_t work)
{
	return (reader->work += work) <= WORK_LIMIT;
}

/* Every recursion goes through here. */
static bool descend(struct reader *reader, read_fn *read)
{
	const bool done = ++reader->depth <= DEPTH_LIMIT && charge(reader, 1) && read(reader);

	reader->depth--;
	return done;
}

static bool put_bytes(struct reader *reader, const char *text, size_t length)
{
	buffer_add(reader->text, text, length);
	return !reader->text->failed && charge(reader, length);
}

static bool put(struct reader *reader, const char *text)
{
	return put_bytes(reader, text, strlen(text));
}

static bool skip(struct reader *reader, const char *text)
{
	return skip_prefix(&reader->at, text);
}

/* Reads something whose text is not shown. */
static bool pass(struct reader *reader, read_fn *read)
{
	const size_t size = reader->text->size;
	const bool done = descend(reader, read);

	reader->text->size = size;
	return done;
}

static void reverse(unsigned char *first, unsigned char *end)
{
	for (; end - first > 1; first++) {
		const unsigned char byte = *--end;

		*end = *first;
		*first = byte;
	}
}

/* Reads a type, and puts it before the text that begins at `start`. */
static bool read_type_before(struct reader *reader, size_t start)
{
	const size_t middle = reader->text->size;

	if (!descend(reader, read_type) || !charge(reader, reader->text->size - start))
		return false;
	unsigned char *bytes = reader->text->bytes;

	reverse(bytes + start, bytes + middle);
	reverse(bytes + middle, bytes + reader->text->size);
	reverse(bytes + start, bytes + reader->text->size);
	return true;
}

/* A length or a count, which cannot exceed what is left of the symbol. */
static bool read_count(struct reader *reader, size_t *count)
{
	const char *first = reader->at;

	for (*count = 0; isdigit(*reader->at) && *count <= WORK_LIMIT; reader->at++)
		*count = 10 * *count + (size_t)(*reader->at - '0');
	return reader->at > first && charge(reader, (size_t)(reader->at - first)) &&
	       *count <= (size_t)(reader->end - reader->at);
}

static bool copy_run(struct reader *reader, const char *characters)
{
	const size_t length = strspn(reader->at, characters);

	reader->at += length;
	return length && put_bytes(reader, reader->at - length, length);
}

/* Q and a distance in base 26, whose last digit is a small letter. Returns the target, or NULL. */
static const char *follow(const struct reader *reader, const char **at)
{
	const char *origin = *at;
	size_t distance = 0;

	if (*origin != 'Q')
		return NULL;
	for (++*at; isupper(**at) && *at - origin < 4; ++*at)
		distance = 26 * distance + (size_t)(**at - 'A');
	if (!islower(**at))
		return NULL;
	distance = 26 * distance + (size_t)(*(*at)++ - 'a');
	return distance && distance <= (size_t)(origin - reader->symbol) ? origin - distance : NULL;
}

/* Reads here, or at the earlier place to which a reference leads. */
static bool read_referred(struct reader *reader, read_fn *read)
{
	const char *after = reader->at;

	if (*after != 'Q')
		return descend(reader, read);
	const char *target = follow(reader, &after);

	if (!target)
		return false;
	reader->at = target;
	const bool done = descend(reader, read);

	reader->at = after;
	return done;
}

static bool is_at_template(const struct reader *reader)
{
	return starts_with(reader->at, "__T") || starts_with(reader->at, "__U");
}

static bool is_at_identifier(const struct reader *reader)
{
	const char *at = reader->at, *target = follow(reader, &at);

	return isdigit(*(target ?: reader->at)) || is_at_template(reader);
}

static bool is_at_function(const struct reader *reader)
{
	return *reader->at && strchr("FUWVRY", *reader->at);
}

/* Those of `this`, or of a delegate's context. */
static bool read_qualifiers(struct reader *reader)
{
	return (!skip(reader, "O") || put(reader, " shared")) &&
	       (!skip(reader, "Ng") || put(reader, " inout")) &&
	       (!skip(reader, "x") || put(reader, " const")) &&
	       (!skip(reader, "y") || put(reader, " immutable"));
}

static bool read_parameter(struct reader *reader)
{
	static const char *const classes[][2] = {
		{ "M", "scope " }, { "Nk", "return " }, { "M", "scope " }, { "I", "in " },
		{ "J", "out " },   { "K", "ref " },	{ "L", "lazy " },
	};

	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (skip(reader, classes[i][0]) && !put(reader, classes[i][1]))
			return false;
	return descend(reader, read_type);
}

/* A function's type up to its result. Its convention and attributes, such as pure, are left out. */
static bool read_parameters(struct reader *reader)
{
	if (!is_at_function(reader))
		return false;
	for (reader->at++; *reader->at == 'N' && reader->at[1] &&
			   strchr("abcdefijlm", reader->at[1]) && charge(reader, 2);)
		reader->at += 2;
	if (!put(reader, "("))
		return false;
	for (const char *comma = "";; comma = ", ") {
		if (skip(reader, "Z"))
			return put(reader, ")");
		if (skip(reader, "X"))
			return put(reader, "...)");
		if (skip(reader, "Y"))
			return put(reader, comma) && put(reader, "...)");
		if (!put(reader, comma) || !read_parameter(reader))
			return false;
	}
}

static bool read_function_type(struct reader *reader)
{
	const size_t start = reader->text->size;

	return read_parameters(reader) && read_type_before(reader, start);
}

/* What follows a function's name. Its qualifiers come first, and are shown last. */
static bool read_signature(struct reader *reader)
{
	const char *qualifiers = skip(reader, "M") ? reader->at : NULL;

	if ((qualifiers && !pass(reader, read_qualifiers)) || !read_parameters(reader))
		return false;
	const char *after = reader->at;

	reader->at = qualifiers ?: "";
	const bool done = read_qualifiers(reader);

	reader->at = after;
	return done && *after;
}

static bool read_path(struct reader *reader, bool with_parameters)
{
	const char *dot = "";

	do {
		if (skip(reader, "0") && charge(reader, 1)) /* a scope without a name */
			continue;
		if (!put(reader, dot) || !read_referred(reader, read_identifier))
			return false;
		dot = ".";
		const char *after = reader->at;
		const size_t size = reader->text->size;

		/* The same letters may begin whatever follows the path. */
		if ((*after == 'M' || is_at_function(reader)) && !descend(reader, read_signature))
			reader->at = after;
		if (!with_parameters || reader->at == after)
			reader->text->size = size;
	} while (is_at_identifier(reader));
	return *dot;
}

static bool read_whole_path(struct reader *reader)
{
	return read_path(reader, true);
}

static bool read_text(struct reader *reader)
{
	size_t length;

	if (!read_count(reader, &length))
		return false;
	reader->at += length;
	return put_bytes(reader, reader->at - length, length);
}

static bool read_character(struct reader *reader)
{
	char *end;
	const unsigned long code = strtoul(reader->at, &end, 10);

	if (code < ' ' || code > '~')
		return copy_run(reader, "0123456789");
	const size_t length = (size_t)(end - reader->at);

	reader->at = end;
	return charge(reader, length) && put(reader, (char[]){ '\'', (char)code, '\'', '\0' });
}

static bool read_argument(struct reader *reader)
{
	skip(reader, "H"); /* it has matched a specialisation */
	if (skip(reader, "T"))
		return descend(reader, read_type);
	if (skip(reader, "X"))
		return read_text(reader);
	if (skip(reader, "S"))
		return descend(reader, *reader->at == '_' && reader->at[1] == 'D'
					       ? read_symbol
					       : read_whole_path);
	if (skip(reader, "Vbi0"))
		return put(reader, "false");
	if (skip(reader, "Vbi1"))
		return put(reader, "true");
	if (skip(reader, "Vai"))
		return read_character(reader);
	return skip(reader, "V") && pass(reader, read_type) && descend(reader, read_value);
}

static bool read_template(struct reader *reader)
{
	reader->at += strlen("__T");
	if (!read_referred(reader, read_identifier) || !put(reader, "!("))
		return false;
	for (const char *comma = ""; !skip(reader, "Z"); comma = ", ")
		if (!put(reader, comma) || !read_argument(reader))
			return false;
	return put(reader, ")");
}

static bool read_identifier(struct reader *reader)
{
	const char *start = reader->at;
	size_t length;

	if (skip(reader, "6__ctor"))
		return put(reader, "this");
	if (skip(reader, "6__dtor"))
		return put(reader, "~this");
	/* Older compilers put a length before a template. */
	if (is_at_template(reader) ||
	    (read_count(reader, &length) && length > 4 && is_at_template(reader)))
		return read_template(reader);
	reader->at = start;
	return read_text(reader);
}

static bool read_string(struct reader *reader)
{
	size_t length;

	if (!read_count(reader, &length) || !skip(reader, "_") || !put(reader, "\""))
		return false;
	for (; length--; reader->at += 2) {
		if (!isxdigit(reader->at[0]) || !isxdigit(reader->at[1]))
			return false;
		const char escaped[] = { '\\', 'x', reader->at[0], reader->at[1], '\0' };
		const char byte = (char)strtoul(escaped + 2, NULL, 16);

		if (!(byte >= ' ' && byte <= '~' ? put_bytes(reader, &byte, 1)
						 : put(reader, escaped)))
			return false;
	}
	return put(reader, "\"");
}

static bool read_real(struct reader *reader)
{
	if (skip(reader, "NAN"))
		return put(reader, "NaN");
	if (skip(reader, "N") && !put(reader, "-"))
		return false;
	if (skip(reader, "INF"))
		return put(reader, "Inf");
	return put(reader, "0x") && charge(reader, 1) && isxdigit(*reader->at) &&
	       put_bytes(reader, reader->at++, 1) && put(reader, ".") &&
	       (*reader->at == 'P' || copy_run(reader, "0123456789ABCDEF")) && skip(reader, "P") &&
	       put(reader, skip(reader, "N") ? "p-" : "p") && copy_run(reader, "0123456789");
}

static bool read_list(struct reader *reader, const char *open, read_fn *read, const char *close)
{
	size_t count;

	if (!read_count(reader, &count) || !put(reader, open))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!put(reader, i ? ", " : "") || !descend(reader, read))
			return false;
	return put(reader, close);
}

static bool read_value(struct reader *reader)
{
	if (skip(reader, "n"))
		return put(reader, "null");
	if (skip(reader, "e"))
		return read_real(reader);
	if (skip(reader, "a") || skip(reader, "w") || skip(reader, "d"))
		return read_string(reader);
	if (skip(reader, "A"))
		return read_list(reader, "[", read_value, "]");
	if (skip(reader, "S"))
		return read_list(reader, "(", read_value, ")");
	if (skip(reader, "f"))
		return descend(reader, read_symbol);
	skip(reader, "i");
	return (!skip(reader, "N") || put(reader, "-")) && copy_run(reader, "0123456789");
}

static bool read_plain_type(struct reader *reader)
{
	static const char *const types[][2] = {
		{ "a", "char" },   { "b", "bool" },	    { "c", "creal" },
		{ "d", "double" }, { "e", "real" },	    { "f", "float" },
		{ "g", "byte" },   { "h", "ubyte" },	    { "i", "int" },
		{ "j", "ireal" },  { "k", "uint" },	    { "l", "long" },
		{ "m", "ulong" },  { "o", "ifloat" },	    { "p", "idouble" },
		{ "q", "cfloat" }, { "r", "cdouble" },	    { "s", "short" },
		{ "t", "ushort" }, { "u", "wchar" },	    { "v", "void" },
		{ "w", "dchar" },  { "n", "typeof(null)" }, { "zi", "cent" },
		{ "zk", "ucent" }, { "Nn", "noreturn" },
	};
	/* The code, and what goes before and after the type that follows it. */
	static const char *const wrappers[][3] = {
		{ "x", "const(", ")" },	 { "y", "immutable(", ")" }, { "O", "shared(", ")" },
		{ "Ng", "inout(", ")" }, { "Nh", "__vector(", ")" }, { "A", "", "[]" },
		{ "P", "", "*" },
	};

	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (skip(reader, types[i][0]))
			return put(reader, types[i][1]);
	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		if (skip(reader, wrappers[i][0]))
			return put(reader, wrappers[i][1]) && descend(reader, read_type) &&
			       put(reader, wrappers[i][2]);
	return false;
}

static bool read_type(struct reader *reader)
{
	const size_t start = reader->text->size;

	if (*reader->at == 'Q')
		return read_referred(reader, read_type);
	if (skip(reader, "PF"))
		reader->at--;
	if (is_at_function(reader))
		return descend(reader, read_function_type) && put(reader, " function");
	if (skip(reader, "D"))
		return pass(reader, read_qualifiers) && read_referred(reader, read_function_type) &&
		       put(reader, " delegate");
	if (skip(reader, "C") || skip(reader, "S") || skip(reader, "E") || skip(reader, "T"))
		return descend(reader, read_whole_path);
	if (skip(reader, "G"))
		return put(reader, "[") && copy_run(reader, "0123456789") && put(reader, "]") &&
		       read_type_before(reader, start);
	if (skip(reader, "H"))
		return put(reader, "[") && descend(reader, read_type) && put(reader, "]") &&
		       read_type_before(reader, start);
	if (skip(reader, "B"))
		return read_list(reader, "Tuple!(", read_type, ")");
	return read_plain_type(reader);
}

/* A function's result, or a variable's type. A function's whole type may be a reference. */
static bool read_ending(struct reader *reader)
{
	return skip(reader, "Z") ||
	       ((!skip(reader, "M") || read_qualifiers(reader)) && read_type(reader));
}

static bool read_symbol(struct reader *reader)
{
	return skip(reader, "_D") && read_path(reader, true) && pass(reader, read_ending);
}

bool demangle_d(const char *symbol, bool with_parameters, struct buffer *name)
{
	struct reader reader = { symbol, symbol, symbol + strlen(symbol), name, 0, 0 };

	if (strcmp(symbol, "_Dmain") == 0)
		return put(&reader, "D main");
	/* A thunk adjusts `this` by so many bytes. */
	if (skip(&reader, "_DTi") || skip(&reader, "_DThn")) {
		reader.at += strspn(reader.at, "0123456789");
		if (!put(&reader, "thunk to ") || !(skip(&reader, "_D") || skip(&reader, "_")))
			return false;
	} else if (!skip(&reader, "_D")) {
		return false;
	}
	return read_path(&reader, with_parameters) && pass(&reader, read_ending) && !*reader.at &&
	       charge(&reader, 0);
}
