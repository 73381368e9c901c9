#include "symbol/dotnet_metadata.h"

#define BIT(table) (UINT64_C(1) << (table))

enum {
	ROOT_MAGIC = 0x424a5342,
	TABLE_METHOD_POINTER = 0x05,
	TABLE_LIMIT = 64,
	HAS_EXTRA_WORD = 0x40,
};

/* What a column holds. A heap's flag for wide indexes is the bit of its distance from STRING. */
enum column {
	END,
	U16,
	U32,
	STRING,
	GUID,
	BLOB,
	/* Indexes into one table. */
	TYPE,
	FIELD,
	METHOD,
	PARAMETER,
	EVENT,
	PROPERTY,
	MODULE_REF,
	ASSEMBLY_REF,
	/* Indexes whose lowest bits choose a table. */
	ANY_TYPE,
	ANY_METHOD,
	SCOPE,
	PARENT,
	HAS_CONSTANT,
	HAS_ATTRIBUTE,
	CONSTRUCTOR,
	HAS_MARSHAL,
	HAS_SECURITY,
	HAS_SEMANTICS,
	FORWARDED,
	IMPLEMENTATION,
	COLUMN_KINDS
};

static const struct {
	uint64_t tables;
	unsigned tag_bits;
} indexes[COLUMN_KINDS] = {
	[TYPE] = { BIT(0x02), 0 },
	[FIELD] = { BIT(0x04), 0 },
	[METHOD] = { BIT(0x06), 0 },
	[PARAMETER] = { BIT(0x08), 0 },
	[EVENT] = { BIT(0x14), 0 },
	[PROPERTY] = { BIT(0x17), 0 },
	[MODULE_REF] = { BIT(0x1a), 0 },
	[ASSEMBLY_REF] = { BIT(0x23), 0 },
	[ANY_TYPE] = { BIT(0x01) | BIT(0x02) | BIT(0x1b), 2 },
	[ANY_METHOD] = { BIT(0x06) | BIT(0x0a), 1 },
	[SCOPE] = { BIT(0x00) | BIT(0x01) | BIT(0x1a) | BIT(0x23), 2 },
	[PARENT] = { BIT(0x01) | BIT(0x02) | BIT(0x06) | BIT(0x1a) | BIT(0x1b), 3 },
	[HAS_CONSTANT] = { BIT(0x04) | BIT(0x08) | BIT(0x17), 2 },
	[HAS_ATTRIBUTE] = { BIT(0x00) | BIT(0x01) | BIT(0x02) | BIT(0x04) | BIT(0x06) | BIT(0x08) |
				    BIT(0x09) | BIT(0x0a) | BIT(0x0e) | BIT(0x11) | BIT(0x14) |
				    BIT(0x17) | BIT(0x1a) | BIT(0x1b) | BIT(0x20) | BIT(0x23) |
				    BIT(0x26) | BIT(0x27) | BIT(0x28) | BIT(0x2a) | BIT(0x2b) |
				    BIT(0x2c),
			    5 },
	[CONSTRUCTOR] = { BIT(0x06) | BIT(0x0a), 3 },
	[HAS_MARSHAL] = { BIT(0x04) | BIT(0x08), 1 },
	[HAS_SECURITY] = { BIT(0x02) | BIT(0x06) | BIT(0x20), 2 },
	[HAS_SEMANTICS] = { BIT(0x14) | BIT(0x17), 1 },
	[FORWARDED] = { BIT(0x04) | BIT(0x06), 1 },
	[IMPLEMENTATION] = { BIT(0x23) | BIT(0x26) | BIT(0x27), 2 },
};

/* Tables lie end to end, so finding one takes the layout of all before it. */
static const uint8_t layouts[TABLE_COUNT][METADATA_COLUMN_LIMIT] = {
	{ U16, STRING, GUID, GUID, GUID },			 /* Module */
	{ SCOPE, STRING, STRING },				 /* TypeRef */
	{ U32, STRING, STRING, ANY_TYPE, FIELD, METHOD },	 /* TypeDef */
	{ FIELD },						 /* FieldPtr */
	{ U16, STRING, BLOB },					 /* Field */
	{ METHOD },						 /* MethodPtr */
	{ U32, U16, U16, STRING, BLOB, PARAMETER },		 /* MethodDef */
	{ PARAMETER },						 /* ParamPtr */
	{ U16, U16, STRING },					 /* Param */
	{ TYPE, ANY_TYPE },					 /* InterfaceImpl */
	{ PARENT, STRING, BLOB },				 /* MemberRef */
	{ U16, HAS_CONSTANT, BLOB },				 /* Constant */
	{ HAS_ATTRIBUTE, CONSTRUCTOR, BLOB },			 /* CustomAttribute */
	{ HAS_MARSHAL, BLOB },					 /* FieldMarshal */
	{ U16, HAS_SECURITY, BLOB },				 /* DeclSecurity */
	{ U16, U32, TYPE },					 /* ClassLayout */
	{ U32, FIELD },						 /* FieldLayout */
	{ BLOB },						 /* StandAloneSig */
	{ TYPE, EVENT },					 /* EventMap */
	{ EVENT },						 /* EventPtr */
	{ U16, STRING, ANY_TYPE },				 /* Event */
	{ TYPE, PROPERTY },					 /* PropertyMap */
	{ PROPERTY },						 /* PropertyPtr */
	{ U16, STRING, BLOB },					 /* Property */
	{ U16, METHOD, HAS_SEMANTICS },				 /* MethodSemantics */
	{ TYPE, ANY_METHOD, ANY_METHOD },			 /* MethodImpl */
	{ STRING },						 /* ModuleRef */
	{ BLOB },						 /* TypeSpec */
	{ U16, FORWARDED, STRING, MODULE_REF },			 /* ImplMap */
	{ U32, FIELD },						 /* FieldRVA */
	{ U32, U32 },						 /* EncLog */
	{ U32 },						 /* EncMap */
	{ U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING },	 /* Assembly */
	{ U32 },						 /* AssemblyProcessor */
	{ U32, U32, U32 },					 /* AssemblyOS */
	{ U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB }, /* AssemblyRef */
	{ U32, ASSEMBLY_REF },					 /* AssemblyRefProcessor */
	{ U32, U32, U32, ASSEMBLY_REF },			 /* AssemblyRefOS */
	{ U32, STRING, BLOB },					 /* File */
	{ U32, U32, STRING, STRING, IMPLEMENTATION },		 /* ExportedType */
	{ U32, U32, STRING, IMPLEMENTATION },			 /* ManifestResource */
	{ TYPE, TYPE },						 /* NestedClass */
};

static uint8_t width_of(enum column column, uint8_t heap_flags, const uint32_t *counts)
{
	if (column < STRING)
		return (uint8_t)(2 * column);
	if (column <= BLOB)
		return heap_flags & BIT(column - STRING) ? 4 : 2;
	for (unsigned table = 0; table < TABLE_LIMIT; table++)
		if (indexes[column].tables & BIT(table) &&
		    counts[table] >> (16 - indexes[column].tag_bits))
			return 4;
	return 2;
}

static bool read_tables(struct metadata *metadata, struct cursor stream)
{
	uint32_t counts[TABLE_LIMIT];

	cursor_bytes(&stream, 6); /* the version */
	const uint8_t heap_flags = cursor_u8(&stream);

	cursor_u8(&stream);
	const uint64_t present = cursor_u64(&stream);

	cursor_u64(&stream); /* which are sorted */
	for (unsigned table = 0; table < TABLE_LIMIT; table++)
		counts[table] = present & BIT(table) ? cursor_u32(&stream) : 0;
	if (heap_flags & HAS_EXTRA_WORD)
		cursor_u32(&stream);
	for (unsigned table = 0; table < TABLE_COUNT; table++) {
		uint8_t *starts = metadata->tables[table].starts;

		for (unsigned i = 0; i < METADATA_COLUMN_LIMIT; i++)
			starts[i + 1] = starts[i] + width_of(layouts[table][i], heap_flags, counts);
		metadata->tables[table].count = counts[table];
		metadata->tables[table].rows = cursor_slice(
			&stream, (uint64_t)counts[table] * starts[METADATA_COLUMN_LIMIT]);
	}
	/* With such pointers, a type's methods are not a run of rows. */
	return !stream.failed && !counts[TABLE_METHOD_POINTER];
}

void metadata_open(struct metadata *metadata, struct cursor root)
{
	struct cursor header = root, tables = cursor_over(NULL, 0);

	*metadata = (struct metadata){ .strings = tables, .blobs = tables };
	if (cursor_u32(&header) != ROOT_MAGIC)
		return;
	cursor_bytes(&header, 8);		    /* the format's version */
	cursor_bytes(&header, cursor_u32(&header)); /* the runtime's */
	cursor_u16(&header);			    /* flags */
	for (unsigned count = cursor_u16(&header); count && !header.failed; count--) {
		struct cursor rest = root;

		cursor_bytes(&rest, cursor_u32(&header));
		const struct cursor stream = cursor_slice(&rest, cursor_u32(&header));
		const char *name = cursor_string(&header);

		cursor_bytes(&header, 3 - strlen(name) % 4);
		if (strcmp(name, "#~") == 0)
			tables = stream;
		else if (strcmp(name, "#Strings") == 0)
			metadata->strings = stream;
		else if (strcmp(name, "#Blob") == 0)
			metadata->blobs = stream;
	}
	if (!read_tables(metadata, tables))
		memset(metadata->tables, 0, sizeof(metadata->tables));
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       unsigned column)
{
	const uint8_t *starts = metadata->tables[table].starts;
	struct cursor cell = metadata->tables[table].rows;

	if (!row || row > metadata->tables[table].count)
		return 0;
	cursor_bytes(&cell, (uint64_t)(row - 1) * starts[METADATA_COLUMN_LIMIT] + starts[column]);
	return starts[column + 1] - starts[column] == 2 ? cursor_u16(&cell) : cursor_u32(&cell);
}

uint32_t metadata_last_row(const struct metadata *metadata, enum metadata_table table,
			   unsigned column, uint32_t value)
{
	uint32_t low = 0, high = metadata->tables[table].count;

	while (low < high) {
		const uint32_t middle = high - (high - low) / 2;

		if (metadata_cell(metadata, table, middle, column) <= value)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

struct cursor metadata_string(const struct metadata *metadata, uint32_t index)
{
	struct cursor heap = metadata->strings;

	cursor_bytes(&heap, index);
	return heap;
}

struct cursor metadata_blob(const struct metadata *metadata, uint32_t index)
{
	struct cursor heap = metadata->blobs;

	cursor_bytes(&heap, index);
	return cursor_slice(&heap, metadata_next_number(&heap));
}

uint32_t metadata_next_number(struct cursor *cursor)
{
	uint32_t value = cursor_u8(cursor);

	if (value < 0x80)
		return value;
	unsigned more = value < 0xc0 ? 1 : 3;

	if (value >= 0xe0)
		cursor_fail(cursor);
	for (value &= 0x3f; more; more--)
		value = value << 8 | cursor_u8(cursor);
	return value;
}
