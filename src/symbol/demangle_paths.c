#include "symbol/demangle_paths.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define SMALL_WORD "abcdefghijklmnopqrstuvwxyz_" DIGITS

static void add_text(struct buffer *name, const char *text)
{
	buffer_add(name, text, strlen(text));
}

/* GNAT writes the source's names in small letters, and its own additions in capitals. */
static void add_ada_part(const char *part, size_t length, struct buffer *name)
{
	static const char *const operators[][2] = {
		{ "Oabs", "abs" },    { "Oand", "and" },  { "Omod", "mod" },	{ "Onot", "not" },
		{ "Oor", "or" },      { "Orem", "rem" },  { "Oxor", "xor" },	{ "Oeq", "=" },
		{ "One", "/=" },      { "Olt", "<" },	  { "Ole", "<=" },	{ "Ogt", ">" },
		{ "Oge", ">=" },      { "Oadd", "+" },	  { "Osubtract", "-" }, { "Oconcat", "&" },
		{ "Omultiply", "*" }, { "Odivide", "/" }, { "Oexpon", "**" },
	};
	/* Tasks, protected subprograms, and what the compiler makes for a type. */
	static const char *const endings[][2] = {
		{ "TKB", "" },	       { "TK", "" },	    { "P", "" },	{ "N", "" },
		{ "SR", "'Read" },     { "SW", "'Write" },  { "SI", "'Input" }, { "SO", "'Output" },
		{ "DF", ".Finalize" }, { "DA", ".Adjust" },
	};
	const size_t small = MIN(length, strspn(part, SMALL_WORD));

	for (size_t i = 0; i < COUNT_OF(operators); i++) {
		if (length == strlen(operators[i][0]) && starts_with(part, operators[i][0])) {
			buffer_printf(name, "\"%s\"", operators[i][1]);
			return;
		}
	}
	for (size_t i = 0; small && i < COUNT_OF(endings); i++) {
		if (length - small == strlen(endings[i][0]) &&
		    starts_with(part + small, endings[i][0])) {
			buffer_printf(name, "%.*s%s", (int)small, part, endings[i][1]);
			return;
		}
	}
	buffer_add(name, part, length);
}

static const char *find_ada_attribute(const char *part, size_t length)
{
	static const char *const attributes[][2] = {
		{ "_elabb", "'Elab_Body" },	{ "_elabs", "'Elab_Spec" }, { "_size", "'Size" },
		{ "_alignment", "'Alignment" }, { "_assign", ".\":=\"" },
	};

	for (size_t i = 0; i < COUNT_OF(attributes); i++)
		if (length == strlen(attributes[i][0]) && starts_with(part, attributes[i][0]))
			return attributes[i][1];
	return NULL;
}

bool demangle_ada(const char *symbol, struct buffer *name)
{
	if (!starts_with(symbol, ADA_MARK))
		return false;
	const char *at = symbol + strlen(ADA_MARK), *end = at + strlen(at),
		   *nesting = strrchr(at, 'X');

	skip_prefix(&at, "_ada_"); /* a subprogram that is a unit by itself */
	if (nesting && nesting > at && !nesting[1 + strspn(nesting + 1, "bn")])
		end = nesting;
	for (const char *first = at; at < end;) {
		const char *next = memmem(at + 1, (size_t)(end - at - 1), "__", 2) ?: end;
		const char *attribute = find_ada_attribute(at, (size_t)(next - at));

		if (attribute) {
			add_text(name, attribute);
		} else if (!isdigit(*at)) { /* a number tells overloads apart */
			add_text(name, at > first ? "." : "");
			add_ada_part(at, (size_t)(next - at), name);
		}
		at = next < end ? next + 2 : end;
	}
	return name->size;
}

/* gfortran's __module_MOD_procedure, spelled as its DWARF and gdb have it. */
bool demangle_fortran(const char *symbol, struct buffer *name)
{
	const size_t length = strspn(symbol, SMALL_WORD);

	if (!starts_with(symbol, "__") || !islower(symbol[2]) || symbol[length - 1] != '_' ||
	    !starts_with(symbol + length, "MOD_"))
		return false;
	const char *procedure = symbol + length + strlen("MOD_");

	buffer_printf(name, "%.*s::%s", (int)length - 3, symbol + 2, procedure);
	return *procedure;
}

/* The length of what parts two names: "__" up to OCaml 5.0, and since then "." or "$" too. */
static size_t ocaml_separator(const char *at, bool is_after_module)
{
	if (is_after_module && starts_with(at, "__"))
		return 2;
	return is_after_module && (*at == '.' || *at == '$');
}

static bool is_ocaml_escape(const char *at)
{
	return at[0] == '$' && isxdigit(at[1]) && isxdigit(at[2]);
}

/* camlStdlib__List__map_236 is Stdlib.List.map. Each function but a module's entry has a number. */
bool demangle_ocaml(const char *symbol, struct buffer *name)
{
	if (!starts_with(symbol, "caml") || !isupper(symbol[strlen("caml")]))
		return false;
	const char *at = symbol + strlen("caml"), *part = at, *end = at + strlen(at);
	const bool is_entry = ends_with(at, "entry");

	if (ends_with(at, "_code")) /* Flambda 2 adds this, and a second number */
		end -= strlen("_code");
	for (int numbers = *end ? 2 : 1; !is_entry && numbers--; end--) {
		const char *last = end;

		while (isdigit(end[-1]))
			end--;
		if (end == last || end[-1] != '_')
			return false;
	}
	/* Where "$" is the separator, "$$" begins an escape. */
	bool has_dollars = false;

	while (at < end) {
		const size_t separator = ocaml_separator(at, isupper(*part));

		if (separator) {
			has_dollars = *at == '$';
			add_text(name, ".");
			part = at += separator;
		} else if (is_ocaml_escape(at + has_dollars) && *at == '$') {
			at += has_dollars;
			const char byte = (char)strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);

			buffer_add(name, iscntrl((unsigned char)byte) ? "?" : &byte, 1);
			at += 3;
		} else {
			buffer_add(name, at++, 1);
		}
	}
	return part > symbol + strlen("caml") && part < end &&
	       (!is_entry || strcmp(part, "entry") == 0);
}

bool demangle_dotnet(const char *symbol, bool with_parameters, struct buffer *name)
{
	if (!starts_with(symbol, DOTNET_MARK))
		return false;
	const char *text = symbol + strlen(DOTNET_MARK),
		   *parameters = with_parameters ? NULL : strrchr(text, '(');

	buffer_add(name, text, parameters ? (size_t)(parameters - text) : strlen(text));
	return true;
}
