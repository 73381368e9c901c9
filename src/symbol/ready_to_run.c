#include "symbol/ready_to_run.h"

#include "base/file.h"
#include "binary/pe.h"
#include "symbol/dotnet_names.h"

#define THUNKS_NAME "[import thunks]"

enum {
	HEADER_MAGIC = 0x00525452,
	CLI_HEADER_SIZE = 72,
	CLI_METADATA_AT = 8,
	CLI_NATIVE_HEADER_AT = 64,
	/* From this version on, a signature's module may be the manifest. */
	MANIFEST_VERSION = 6 << 16 | 3,
	BLOCK_SIZE = 16, /* of a sparse array */
	CLAUSE_IS_FILTER = 1,
	/* The spelling of all names may take so many steps for each byte of their tables. */
	STEP_RATIO = 64,
};

enum section {
	SECTION_METHODS = 103,
	SECTION_EXCEPTIONS = 104,
	SECTION_THUNKS = 106,
	SECTION_INSTANCES = 109,
	SECTION_MANIFEST = 112,
};

/* A runtime function: a method's body, or a funclet, which is one of its exception handlers. */
struct piece {
	uint32_t start;
	uint32_t end;
	uint32_t method_start; /* of a funclet */
	bool has_symbol;
};

struct loader {
	const struct image *image;
	struct symbol_table *table;
	struct arena memory;
	struct cursor sections;
	VECTOR(struct piece) pieces;
	struct dotnet_speller speller;
	bool ran_out_of_memory;
};

static void loader_release(struct loader *loader)
{
	arena_release(&loader->memory);
	vector_release(&loader->pieces);
	buffer_release(&loader->speller.symbol);
}

static struct cursor after(struct cursor cursor, uint64_t offset)
{
	cursor_bytes(&cursor, offset);
	return cursor;
}

/* Empty if the file does not hold the range. */
static struct cursor read_range(struct loader *loader, struct pe_range range)
{
	const struct image *image = loader->image;
	uint64_t offset;

	if (range.size > image->read_limit || !image_offset_of(image, range.address, &offset) ||
	    offset + range.size > image->file_size)
		return pe_cursor(NULL, 0);
	void *bytes = arena_allocate(&loader->memory, range.size);

	loader->ran_out_of_memory |= !bytes;
	return pe_cursor(bytes && file_read_at(image->fd, bytes, range.size, offset) ? bytes : NULL,
			 range.size);
}

static struct pe_range find_section(const struct loader *loader, enum section wanted)
{
	for (struct cursor list = loader->sections; cursor_left(&list);) {
		const uint32_t type = cursor_u32(&list);
		const struct pe_range range = pe_next_range(&list);

		if (type == wanted)
			return range;
	}
	return (struct pe_range){ 0 };
}

/* Reads a table that names are made from. */
static struct cursor read_for_names(struct loader *loader, struct pe_range range)
{
	const struct cursor bytes = read_range(loader, range);

	loader->speller.steps_left += (uint64_t)STEP_RATIO * cursor_left(&bytes);
	return bytes;
}

/* A composite image, whose metadata lies in other files, is left without sections. */
static void read_headers(struct loader *loader)
{
	const struct cursor cli = read_range(
		loader, (struct pe_range){ loader->image->pe.cli_header.address, CLI_HEADER_SIZE });
	struct cursor metadata = after(cli, CLI_METADATA_AT),
		      native = after(cli, CLI_NATIVE_HEADER_AT),
		      header = read_range(loader, pe_next_range(&native));

	loader->sections = pe_cursor(NULL, 0);
	if (cursor_u32(&header) != HEADER_MAGIC)
		return;
	const uint32_t major = cursor_u16(&header), version = major << 16 | cursor_u16(&header);

	cursor_u32(&header); /* flags */
	loader->sections = cursor_slice(&header, cursor_u32(&header) * UINT64_C(12));
	metadata_open(&loader->speller.own, read_for_names(loader, pe_next_range(&metadata)));
	if (version >= MANIFEST_VERSION)
		metadata_open(&loader->speller.manifest,
			      read_for_names(loader, find_section(loader, SECTION_MANIFEST)));
}

/* The length is in the word itself if that is packed, and else in the record that it points to. */
static uint32_t arm64_length(const struct image *image, uint32_t unwind)
{
	uint64_t offset;
	uint32_t word;

	if (unwind % 4)
		return (unwind >> 2 & 0x7ff) * 4;
	return image_offset_of(image, unwind, &offset) &&
			       file_read_at(image->fd, &word, sizeof(word), offset)
		       ? (le32toh(word) & 0x3ffff) * 4
		       : 0;
}

/* Stops at the first that is out of order. */
static bool read_pieces(struct loader *loader)
{
	struct cursor list = read_range(loader, loader->image->pe.functions);

	for (uint32_t end = 0; cursor_left(&list);) {
		struct piece piece = { .start = cursor_u32(&list) };

		if (loader->image->machine == EM_X86_64) {
			piece.end = cursor_u32(&list);
			cursor_u32(&list); /* how to unwind it */
		} else {
			piece.end = piece.start + arm64_length(loader->image, cursor_u32(&list));
		}
		if (list.failed || piece.start < end || piece.end <= piece.start)
			break;
		if (!vector_push(&loader->pieces, piece))
			return false;
		end = piece.end;
	}
	return true;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct piece *)a)->start, ((const struct piece *)b)->start);
}

static void mark_funclet(struct loader *loader, uint32_t method_start, uint32_t offset)
{
	struct piece *piece =
		bsearch(&(struct piece){ .start = method_start + offset }, loader->pieces.items,
			loader->pieces.count, sizeof(*piece), compare_starts);

	if (piece && offset)
		piece->method_start = method_start;
}

static void read_clauses(struct loader *loader, uint32_t method_start, struct cursor clauses)
{
	while (cursor_left(&clauses)) {
		const uint32_t flags = cursor_u32(&clauses);

		cursor_bytes(&clauses, 8); /* the code that it guards */
		mark_funclet(loader, method_start, cursor_u32(&clauses));
		cursor_u32(&clauses); /* the handler's end */
		const uint32_t filter = cursor_u32(&clauses);

		if (flags & CLAUSE_IS_FILTER)
			mark_funclet(loader, method_start, filter);
	}
}

/*
 * The table pairs a method with the address of its clauses, which end where the next pair's begin.
 */
static void find_funclets(struct loader *loader)
{
	struct cursor list = read_range(loader, find_section(loader, SECTION_EXCEPTIONS));
	struct cursor last = after(list, cursor_left(&list) - sizeof(uint32_t));
	uint32_t method_start = cursor_u32(&list), address = cursor_u32(&list);
	struct cursor clauses =
		read_range(loader, (struct pe_range){ address, cursor_u32(&last) - address });

	while (cursor_left(&list)) {
		const uint32_t next_method = cursor_u32(&list), next_address = cursor_u32(&list);

		read_clauses(loader, method_start, cursor_slice(&clauses, next_address - address));
		method_start = next_method;
		address = next_address;
	}
}

static void add_symbol(struct loader *loader, struct pe_range code, const void *name, size_t length)
{
	uint64_t offset;

	if (image_offset_of(loader->image, code.address, &offset) &&
	    !symbol_table_add(loader->table, offset, code.size, length ? name : "", length))
		loader->ran_out_of_memory = true;
}

/* Gives a piece, with the funclets that follow it, the symbol that was spelled last. */
static void add_function(struct loader *loader, size_t index)
{
	struct piece *pieces = loader->pieces.items;
	const struct buffer *symbol = &loader->speller.symbol;

	if (index >= loader->pieces.count || pieces[index].has_symbol)
		return;
	const uint32_t start = pieces[index].start;

	do
		pieces[index++].has_symbol = true;
	while (index < loader->pieces.count && !pieces[index].has_symbol &&
	       pieces[index].method_start == start);
	add_symbol(loader, (struct pe_range){ start, pieces[index - 1].end - start }, symbol->bytes,
		   symbol->size);
}

/* A number of the native format: its lowest bits that are set count its further bytes. */
static uint32_t next_number(struct cursor *cursor)
{
	uint32_t value = cursor_u8(cursor);
	const unsigned more = (unsigned)__builtin_ctz(~value);

	if (more > 4)
		cursor_fail(cursor);
	if (more >= 4)
		return cursor_u32(cursor);
	for (unsigned i = 1; i <= more; i++)
		value |= (uint32_t)cursor_u8(cursor) << 8 * i;
	return value >> (more + 1);
}

static int64_t next_signed_number(struct cursor *cursor)
{
	const size_t left = cursor_left(cursor);
	const int64_t value = next_number(cursor);
	const size_t size = left - cursor_left(cursor), bits = size > 4 ? 32 : 7 * size;

	return bits && value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

/* In a list of offsets that take 1, 2 or 4 bytes each. */
static uint32_t offset_at(struct cursor *list, unsigned size_log, uint64_t index)
{
	struct cursor item = after(*list, index << size_log);
	const uint32_t offset = size_log == 0	? cursor_u8(&item)
				: size_log == 1 ? cursor_u16(&item)
						: cursor_u32(&item);

	list->failed |= item.failed || size_log > 2;
	return offset;
}

/* An entry point is the index of a piece, above one bit or two that tell of its fix-ups. */
static void add_entry(struct loader *loader, struct cursor entry)
{
	const uint32_t value = next_number(&entry);

	if (!entry.failed)
		add_function(loader, value >> (value & 1 ? 2 : 1));
}

/*
 * A block of a sparse array is a binary tree. A node's lowest bit says that its left child follows
 * it, and the next that the other bits are the distance to its right child. With neither, they are
 * the index of the only element below, which follows.
 */
static bool find_in_block(struct cursor *node, unsigned index)
{
	for (unsigned bit = BLOCK_SIZE / 2; bit; bit /= 2) {
		const struct cursor start = *node;
		const uint32_t value = next_number(node);

		if (value % 4 == 0)
			return value / 4 == index && !node->failed;
		if (!(value & (index & bit ? 2 : 1)))
			return false;
		if (index & bit)
			*node = after(start, value / 4);
	}
	return true;
}

/* Methods without type arguments are in a sparse array, by their rows. */
static void add_definitions(struct loader *loader)
{
	struct cursor array = read_for_names(loader, find_section(loader, SECTION_METHODS));
	const uint32_t header = next_number(&array);
	const uint32_t count = MIN(header / 4, loader->speller.own.tables[TABLE_METHOD_DEF].count);

	for (uint32_t i = 0; i < count; i++) {
		const uint32_t block = offset_at(&array, header % 4, i / BLOCK_SIZE);
		struct cursor entry = after(array, block);

		if (!find_in_block(&entry, i % BLOCK_SIZE))
			continue;
		dotnet_spell_definition(&loader->speller, i + 1);
		add_entry(loader, entry);
	}
}

/*
 * The others are in a hash table, whose buckets lie end to end. An item is a byte of its hash and
 * the distance to a signature, which its entry point follows.
 */
static void add_instances(struct loader *loader)
{
	const struct cursor section =
		read_for_names(loader, find_section(loader, SECTION_INSTANCES));
	struct cursor buckets = section;
	const uint8_t header = cursor_u8(&buckets);
	const uint32_t start = offset_at(&buckets, header % 4, 0),
		       end = offset_at(&buckets, header % 4, UINT64_C(1) << MIN(header / 4, 32));

	cursor_bytes(&buckets, start);
	for (struct cursor items = cursor_slice(&buckets, end - start);
	     cursor_left(&items) && !items.failed;) {
		cursor_u8(&items);
		const int64_t here = items.at - section.at;
		struct cursor entry = after(section, (uint64_t)(here + next_signed_number(&items)));

		dotnet_spell_instance(&loader->speller, &entry);
		add_entry(loader, entry);
	}
}

bool ready_to_run_load(const struct image *image, struct symbol_table *table)
{
	AUTO(loader_release) struct loader loader = { .image = image, .table = table };

	if (!read_pieces(&loader))
		return false;
	if (!loader.pieces.count)
		return true;
	read_headers(&loader);
	find_funclets(&loader);
	add_definitions(&loader);
	add_instances(&loader);
	loader.speller.symbol.size = 0;
	for (size_t i = 0; i < loader.pieces.count; i++)
		add_function(&loader, i);
	add_symbol(&loader, find_section(&loader, SECTION_THUNKS), THUNKS_NAME,
		   strlen(THUNKS_NAME));
	symbol_table_sort(table);
	return !loader.ran_out_of_memory && !loader.speller.symbol.failed;
}
