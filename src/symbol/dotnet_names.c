#include "symbol/dotnet_names.h"

#include <stdio.h>

#include "symbol/demangle_paths.h"

enum {
	DEPTH_LIMIT = 32,
	SYMBOL_LIMIT = 8000,
	RANK_LIMIT = 32,
};

enum element {
	ELEMENT_POINTER = 0x0f,
	ELEMENT_REFERENCE = 0x10,
	ELEMENT_VALUE_TYPE = 0x11,
	ELEMENT_CLASS = 0x12,
	ELEMENT_TYPE_VARIABLE = 0x13,
	ELEMENT_ARRAY = 0x14,
	ELEMENT_INSTANCE = 0x15,
	ELEMENT_FUNCTION_POINTER = 0x1b,
	ELEMENT_VECTOR = 0x1d,
	ELEMENT_METHOD_VARIABLE = 0x1e,
	ELEMENT_REQUIRED_MODIFIER = 0x1f,
	ELEMENT_OPTIONAL_MODIFIER = 0x20,
	ELEMENT_IN_MODULE = 0x3f, /* ReadyToRun's own, as is __Canon */
};

static const char *const system_types[] = {
	[0x01] = "Void",    [0x02] = "Boolean", [0x03] = "Char",	   [0x04] = "SByte",
	[0x05] = "Byte",    [0x06] = "Int16",	[0x07] = "UInt16",	   [0x08] = "Int32",
	[0x09] = "UInt32",  [0x0a] = "Int64",	[0x0b] = "UInt64",	   [0x0c] = "Single",
	[0x0d] = "Double",  [0x0e] = "String",	[0x16] = "TypedReference", [0x18] = "IntPtr",
	[0x19] = "UIntPtr", [0x1c] = "Object",	[0x3e] = "__Canon",
};

/* The flags of ReadyToRun's signature of a method. */
enum {
	METHOD_IS_UNBOXING = 0x01,
	METHOD_IS_INSTANTIATING = 0x02,
	METHOD_HAS_ARGUMENTS = 0x04,
	METHOD_IS_REFERENCE = 0x10,
	METHOD_HAS_OWNER = 0x40,
	METHOD_HAS_MODULE = 0x80,
	METHOD_IS_ASYNC = 0x100,
	METHOD_KNOWN_FLAGS = METHOD_IS_UNBOXING | METHOD_IS_INSTANTIATING | METHOD_HAS_ARGUMENTS |
			     METHOD_IS_REFERENCE | METHOD_HAS_OWNER | METHOD_HAS_MODULE |
			     METHOD_IS_ASYNC,
};

/* Of ECMA's signature of a method. */
enum {
	CONVENTION_IS_GENERIC = 0x10
};

/* Columns. TypeDef and TypeRef have their names in the same ones. */
enum {
	TYPE_REF_SCOPE = 0,
	TYPE_NAME = 1,
	TYPE_NAMESPACE = 2,
	TYPE_DEF_METHODS = 5,
	METHOD_DEF_NAME = 3,
	MEMBER_REF_NAME = 1,
	NESTED_INNER = 0,
	NESTED_OUTER = 1,
};

/* The lowest two bits of a type's token, and of a TypeRef's scope. */
enum {
	TOKEN_IS_DEFINITION = 0,
	TOKEN_IS_REFERENCE = 1,
	SCOPE_IS_TYPE = 3,
};

/* How a part of a signature is read. */
struct context {
	struct dotnet_speller *speller;
	const struct metadata *module; /* that its tokens are of */
	bool is_short;		       /* without namespaces and outer types */
	unsigned depth;
};

static bool spend(struct dotnet_speller *speller, uint64_t steps)
{
	speller->steps_left -= MIN(steps, speller->steps_left);
	return speller->steps_left;
}

static void add_bytes(struct dotnet_speller *speller, const void *bytes, size_t size)
{
	speller->is_unknown |= !spend(speller, size) || speller->symbol.size + size > SYMBOL_LIMIT;
	if (size && !speller->is_unknown)
		buffer_add(&speller->symbol, bytes, size);
}

static void add(struct context context, const char *text)
{
	add_bytes(context.speller, text, strlen(text));
}

/* Returns whether the string has any characters. */
static bool add_string(struct context context, uint32_t index)
{
	if (!index)
		return false;
	const struct cursor text = metadata_string(context.module, index);
	const size_t size = strnlen((const char *)text.at, MIN(cursor_left(&text), SYMBOL_LIMIT));

	context.speller->is_unknown |= size == cursor_left(&text);
	add_bytes(context.speller, text.at, size);
	return size;
}

/* The row of the type around this one, in the same table; or 0. */
static uint32_t outer_type(const struct metadata *module, enum metadata_table table, uint32_t row)
{
	if (table == TABLE_TYPE_REF) {
		const uint32_t scope = metadata_cell(module, table, row, TYPE_REF_SCOPE);

		return scope % 4 == SCOPE_IS_TYPE ? scope / 4 : 0;
	}
	const uint32_t nesting = metadata_last_row(module, TABLE_NESTED_CLASS, NESTED_INNER, row);

	return metadata_cell(module, TABLE_NESTED_CLASS, nesting, NESTED_INNER) == row
		       ? metadata_cell(module, TABLE_NESTED_CLASS, nesting, NESTED_OUTER)
		       : 0;
}

static void add_named_type(struct context context, enum metadata_table table, uint32_t row)
{
	const struct metadata *module = context.module;
	const uint32_t outer = context.is_short ? 0 : outer_type(module, table, row);

	if (++context.depth > DEPTH_LIMIT) {
		context.speller->is_unknown = true;
		return;
	}
	if (outer) {
		add_named_type(context, table, outer);
		add(context, "+");
	}
	if (!context.is_short &&
	    add_string(context, metadata_cell(module, table, row, TYPE_NAMESPACE)))
		add(context, ".");
	if (!add_string(context, metadata_cell(module, table, row, TYPE_NAME)))
		context.speller->is_unknown = true;
}

static void add_token(struct context context, uint32_t token)
{
	if (token % 4 == TOKEN_IS_DEFINITION)
		add_named_type(context, TABLE_TYPE_DEF, token / 4);
	else if (token % 4 == TOKEN_IS_REFERENCE)
		add_named_type(context, TABLE_TYPE_REF, token / 4);
	else
		context.speller->is_unknown = true;
}

/* The assemblies that the image refers to come before the manifest. Theirs is not at hand. */
static const struct metadata *module_at(const struct dotnet_speller *speller, uint32_t index)
{
	static const struct metadata absent;

	if (!index)
		return &speller->own;
	return index - 1 == speller->own.tables[TABLE_ASSEMBLY_REF].count ? &speller->manifest
									  : &absent;
}

static void add_type(struct context context, struct cursor *signature);

static void add_types(struct context context, struct cursor *signature, uint32_t count)
{
	for (uint32_t i = 0; i < count && !signature->failed; i++) {
		if (i)
			add(context, context.is_short ? ", " : ",");
		add_type(context, signature);
	}
}

static void add_arguments(struct context context, struct cursor *signature)
{
	add(context, "[");
	add_types(context, signature, metadata_next_number(signature));
	add(context, "]");
}

static void add_array_shape(struct context context, struct cursor *signature)
{
	const uint32_t rank = metadata_next_number(signature);

	add(context, rank == 1 ? "[*" : "[");
	for (uint32_t i = 1; i < MIN(rank, RANK_LIMIT); i++)
		add(context, ",");
	add(context, "]");
	/* Its sizes, and its lower bounds. */
	for (int list = 0; list < 2; list++) {
		uint32_t count = metadata_next_number(signature);

		if (count > RANK_LIMIT)
			cursor_fail(signature);
		for (; count && !signature->failed; count--)
			metadata_next_number(signature);
	}
}

/* Steps to the result's type, and returns the number of parameters that follow it. */
static uint32_t count_parameters(struct cursor *signature)
{
	if (cursor_u8(signature) & CONVENTION_IS_GENERIC)
		metadata_next_number(signature);
	return metadata_next_number(signature);
}

static void add_variable(struct context context, const char *prefix, uint32_t number)
{
	char text[16];

	snprintf(text, sizeof(text), "%s%u", prefix, number);
	add(context, text);
}

static void add_type(struct context context, struct cursor *signature)
{
	/* Another module holds for a type itself, and not for its arguments. */
	struct context inner = context;
	uint8_t element = cursor_u8(signature);

	if (element == ELEMENT_IN_MODULE) {
		inner.module = module_at(context.speller, metadata_next_number(signature));
		element = cursor_u8(signature);
	}
	inner.depth = ++context.depth;
	if (context.depth > DEPTH_LIMIT || !spend(context.speller, 1)) {
		cursor_fail(signature);
		return;
	}
	switch (element) {
	case ELEMENT_VALUE_TYPE:
	case ELEMENT_CLASS:
		add_token(inner, metadata_next_number(signature));
		break;
	case ELEMENT_INSTANCE:
		add_type(inner, signature);
		add_arguments(context, signature);
		break;
	case ELEMENT_POINTER:
	case ELEMENT_REFERENCE:
		add_type(inner, signature);
		add(context, element == ELEMENT_POINTER ? "*" : "&");
		break;
	case ELEMENT_VECTOR:
		add_type(inner, signature);
		add(context, "[]");
		break;
	case ELEMENT_ARRAY:
		add_type(inner, signature);
		add_array_shape(context, signature);
		break;
	case ELEMENT_TYPE_VARIABLE:
	case ELEMENT_METHOD_VARIABLE:
		add_variable(context, element == ELEMENT_TYPE_VARIABLE ? "!" : "!!",
			     metadata_next_number(signature));
		break;
	case ELEMENT_FUNCTION_POINTER:
		add(context, "method[");
		add_types(inner, signature, count_parameters(signature) + 1);
		add(context, "]");
		break;
	case ELEMENT_REQUIRED_MODIFIER:
	case ELEMENT_OPTIONAL_MODIFIER:
		metadata_next_number(signature);
		add_type(context, signature);
		break;
	default:
		if (element >= COUNT_OF(system_types) || !system_types[element]) {
			cursor_fail(signature);
			break;
		}
		add(context, context.is_short ? "" : "System.");
		add(context, system_types[element]);
	}
}

static void add_parameters(struct context context, uint32_t blob)
{
	struct dotnet_speller *speller = context.speller;

	if (speller->is_unknown)
		return;
	struct cursor signature = metadata_blob(context.module, blob);
	const uint32_t count = count_parameters(&signature);
	const size_t size = speller->symbol.size;

	context.is_short = true;
	add_type(context, &signature);
	speller->symbol.size = size; /* the result is left out */
	add(context, "(");
	add_types(context, &signature, count);
	add(context, ")");
	speller->is_unknown |= signature.failed;
}

/* Adds all that follows the type, and ends the symbol. `arguments` may be NULL. */
static void add_method(struct context context, enum metadata_table table, uint32_t row,
		       struct cursor *arguments)
{
	struct dotnet_speller *speller = context.speller;
	const unsigned name = table == TABLE_METHOD_DEF ? METHOD_DEF_NAME : MEMBER_REF_NAME;

	add(context, ".");
	if (!add_string(context, metadata_cell(context.module, table, row, name)))
		speller->is_unknown = true;
	if (arguments)
		add_arguments(context, arguments);
	add_parameters(context, metadata_cell(context.module, table, row, name + 1));
	if (speller->is_unknown)
		speller->symbol.size = 0;
}

static void add_type_of_method(struct context context, uint32_t row)
{
	add_named_type(context, TABLE_TYPE_DEF,
		       metadata_last_row(context.module, TABLE_TYPE_DEF, TYPE_DEF_METHODS, row));
}

static struct context begin(struct dotnet_speller *speller)
{
	const struct context context = { .speller = speller, .module = &speller->own };

	speller->symbol.size = 0;
	speller->is_unknown = false;
	add(context, DOTNET_MARK);
	return context;
}

void dotnet_spell_definition(struct dotnet_speller *speller, uint32_t row)
{
	const struct context context = begin(speller);

	add_type_of_method(context, row);
	add_method(context, TABLE_METHOD_DEF, row, NULL);
}

/*
 * A signature that names no module has its method's row in that of the type. Types without a token
 * are the core library's, which alone refers to no assembly.
 */
static bool is_foreign(const struct dotnet_speller *speller, struct cursor type)
{
	const uint8_t element = cursor_u8(&type);

	if (element == ELEMENT_IN_MODULE)
		return metadata_next_number(&type) != 0;
	return element != ELEMENT_CLASS && element != ELEMENT_VALUE_TYPE &&
	       element != ELEMENT_INSTANCE && speller->own.tables[TABLE_ASSEMBLY_REF].count;
}

void dotnet_spell_instance(struct dotnet_speller *speller, struct cursor *signature)
{
	struct context context = begin(speller);
	const uint32_t flags = metadata_next_number(signature);

	if (flags & ~(uint32_t)METHOD_KNOWN_FLAGS)
		cursor_fail(signature);
	if (flags & METHOD_HAS_MODULE)
		context.module = module_at(speller, metadata_next_number(signature));
	else if (flags & METHOD_HAS_OWNER)
		speller->is_unknown |= is_foreign(speller, *signature);
	if (flags & METHOD_HAS_OWNER)
		add_type(context, signature);
	const uint32_t row = metadata_next_number(signature);

	if (!(flags & METHOD_HAS_OWNER)) {
		speller->is_unknown |= (flags & METHOD_IS_REFERENCE) != 0;
		add_type_of_method(context, row);
	}
	add_method(context, flags & METHOD_IS_REFERENCE ? TABLE_MEMBER_REF : TABLE_METHOD_DEF, row,
		   flags & METHOD_HAS_ARGUMENTS ? signature : NULL);
}
