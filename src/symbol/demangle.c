/*
 * libiberty reads C++, Java and Rust, and limits its own recursion. What it does not limit is the
 * work that a short symbol can ask for by referring to its own parts, so that is bounded here.
 */
#include "symbol/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#include "symbol/demangle_d.h"
#include "symbol/demangle_paths.h"
#include "symbol/suffix.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
	CPLUS_SYMBOL_LIMIT = DEMANGLE_RECURSION_LIMIT / 2, /* libiberty's own */
	SYMBOL_LIMIT = 8192,
	NAME_LIMIT = 64 * 1024,
	RUST_HASH_DIGITS = 16,
};

typedef int demangler_fn(const char *symbol, int options, demangle_callbackref add, void *context);

struct output {
	struct buffer text;
	jmp_buf give_up;
};

static void add_piece(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	buffer_add(&output->text, piece, length);
	if (output->text.size <= NAME_LIMIT && !output->text.failed)
		return;
	/* The demanglers hold memory only while they hand over a decoded Unicode name. */
	for (size_t i = 0; i < length; i++)
		if (!isascii(piece[i]) && output->text.size <= 2 * NAME_LIMIT)
			return;
	longjmp(output->give_up, 1);
}

static bool run_until_limit(demangler_fn *demangler, const char *symbol, int options,
			    struct output *output)
{
	if (setjmp(output->give_up))
		return false;
	return demangler(symbol, options, add_piece, output);
}

static char *run(demangler_fn *demangler, const char *symbol, int options)
{
	struct output output = { 0 };
	bool understood = run_until_limit(demangler, symbol, options, &output) && output.text.size;

	buffer_add_zeros(&output.text, 1);
	if (understood && !output.text.failed)
		return (char *)output.text.bytes;
	buffer_release(&output.text);
	return NULL;
}

struct tree_walk {
	uintptr_t nodes;
	size_t nodes_size;
	size_t steps_left;
};

static bool is_small_tree(struct tree_walk *walk, const struct demangle_component *node, int depth)
{
	if ((uintptr_t)node - walk->nodes >= walk->nodes_size)
		return true;
	if (!walk->steps_left-- || depth > CPLUS_SYMBOL_LIMIT)
		return false;
	switch (node->type) {
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		return true;
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
	case DEMANGLE_COMPONENT_LAMBDA:
		return is_small_tree(walk, node->u.s_unary_num.sub, depth + 1);
	default:
		return is_small_tree(walk, node->u.s_binary.left, depth + 1) &&
		       is_small_tree(walk, node->u.s_binary.right, depth + 1);
	}
}

/* To expand a parameter pack, libiberty searches the whole tree below it and prints nothing. */
static bool has_costly_pack(const char *symbol, int options)
{
	if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ"))
		return false;
	AUTO_FREE void *nodes = NULL;
	const struct demangle_component *root =
		cplus_demangle_v3_components(symbol, options, &nodes);
	struct tree_walk walk = { (uintptr_t)nodes, 2 * strlen(symbol) * sizeof(*root),
				  NAME_LIMIT };

	return !root || !is_small_tree(&walk, root, 0);
}

/*
 * Hides what may be a binder of thousands of lifetimes, which libiberty counts through even where
 * it prints nothing. If the symbol still reads, those letters were part of a name or a hash.
 */
static bool has_costly_binder(const char *symbol)
{
	char probe[SYMBOL_LIMIT + 1];
	bool changed = false;

	memcpy(probe, symbol, strlen(symbol) + 1);
	for (char *at = probe; (at = strchr(at + 1, 'G'));) {
		if ((at[-1] == 'F' || at[-1] == 'D') && isalnum(at[1]) && isalnum(at[2])) {
			*at = 'H';
			changed = true;
		}
	}
	AUTO_FREE char *name = changed ? run(rust_demangle_callback, probe, DMGL_NO_OPTS) : NULL;

	return changed && !name;
}

/* The length of a symbol in Rust's older scheme, which ends with a hash; else 0. */
static size_t legacy_rust_length(const char *symbol)
{
	for (const char *at = symbol; (at = strstr(at, "17h"));) {
		at += 3;
		if (strspn(at, "0123456789abcdef") == RUST_HASH_DIGITS &&
		    at[RUST_HASH_DIGITS] == 'E' &&
		    (!at[RUST_HASH_DIGITS + 1] || at[RUST_HASH_DIGITS + 1] == '.'))
			return (size_t)(at - symbol) + RUST_HASH_DIGITS + 1;
	}
	return 0;
}

uint64_t demangle_rust_hash(const char *symbol)
{
	size_t length = starts_with(symbol, "_Z") ? legacy_rust_length(symbol) : 0;
	char digits[RUST_HASH_DIGITS + 1] = "";

	if (length)
		memcpy(digits, symbol + length - 1 - RUST_HASH_DIGITS, RUST_HASH_DIGITS);
	return strtoull(digits, NULL, 16);
}

bool demangle_is_rust(const char *symbol)
{
	return starts_with(symbol, "_R") ||
	       (starts_with(symbol, "_Z") && legacy_rust_length(symbol));
}

/* A compiler's suffix, such as .cold or .llvm.123, is left out, here and in Rust. */
static char *demangle_cplus(const char *symbol, int options)
{
	size_t length = strcspn(symbol, ".");
	AUTO_FREE char *bare = length <= CPLUS_SYMBOL_LIMIT ? strndup(symbol, length) : NULL;

	return bare && !has_costly_pack(bare, options)
		       ? run(cplus_demangle_v3_callback, bare, options)
		       : NULL;
}

static char *demangle_rust(const char *symbol)
{
	const bool is_legacy = symbol[1] == 'Z';
	size_t length = is_legacy ? legacy_rust_length(symbol) : strcspn(symbol, ".");
	AUTO_FREE char *bare = length <= SYMBOL_LIMIT ? strndup(symbol, length) : NULL;

	return bare && (is_legacy || !has_costly_binder(bare))
		       ? run(rust_demangle_callback, bare, DMGL_NO_OPTS)
		       : NULL;
}

/* gcj's symbols are C++'s, but for a J after a method's name, which announces its result. */
static int style_of(const char *symbol)
{
	if (!starts_with(symbol, "_ZN"))
		return DMGL_NO_OPTS;
	char *at = (char *)symbol + strlen("_ZN");

	while (isdigit(*at)) {
		const size_t length = strtoul(at, &at, 10);

		at += strnlen(at, length);
	}
	return starts_with(at, "EJ") ? DMGL_JAVA : DMGL_NO_OPTS;
}

static bool may_be_other(const char *symbol)
{
	return starts_with(symbol, "_D") || starts_with(symbol, "caml") ||
	       starts_with(symbol, ADA_MARK) || starts_with(symbol, DOTNET_MARK) ||
	       (starts_with(symbol, "__") && strstr(symbol, "_MOD_"));
}

static char *demangle_other(const char *symbol, bool with_parameters)
{
	if (!may_be_other(symbol) || strnlen(symbol, SYMBOL_LIMIT) == SYMBOL_LIMIT)
		return NULL;
	AUTO_FREE char *bare = strndup(symbol, suffixes_of(symbol).stem);
	AUTO(buffer_release) struct buffer name = { 0 };

	if (!bare)
		return NULL;
	/* Their prefixes differ, so at most one of them writes. */
	const bool is_read = demangle_d(bare, with_parameters, &name) ||
			     demangle_ocaml(bare, &name) || demangle_ada(bare, &name) ||
			     demangle_fortran(bare, &name) ||
			     demangle_dotnet(bare, with_parameters, &name);

	buffer_add_zeros(&name, 1);
	errno = name.failed ? ENOMEM : 0;
	return is_read && !name.failed && name.size > 1 ? (char *)take(name.bytes) : NULL;
}

/* libiberty gives one result for a bad symbol and a failed allocation. errno tells them apart. */
static bool is_answer(const char *name)
{
	return name || errno != ENOMEM;
}

bool demangle(const char *symbol, char **name)
{
	errno = 0;
	*name = demangle_is_rust(symbol) ? demangle_rust(symbol) : demangle_other(symbol, false);
	if (!*name && errno != ENOMEM && starts_with(symbol, "_Z"))
		*name = demangle_cplus(symbol, style_of(symbol));
	return is_answer(*name);
}

bool demangle_signature(const char *symbol, char **signature)
{
	errno = 0;
	*signature = starts_with(symbol, "_D") || starts_with(symbol, DOTNET_MARK)
			     ? demangle_other(symbol, true)
			     : NULL;
	if (starts_with(symbol, "_Z") && !demangle_is_rust(symbol))
		*signature = demangle_cplus(symbol, style_of(symbol) | DMGL_PARAMS | DMGL_ANSI |
							    DMGL_RET_DROP);
	return is_answer(*signature);
}

bool demangle_drops_number(const char *symbol)
{
	return starts_with(symbol, "caml") || starts_with(symbol, ADA_MARK);
}
