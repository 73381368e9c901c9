#include "symbol/stored.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"
#include "format/limits.h"
#include "format/private.h"
#include "symbol/names.h"
#include "symbol/sort.h"

#define DAMAGED "damaged"
#define PAST_A_LIMIT "past a limit"

enum {
	STORED_SIZE_LIMIT = 512 << 20,
	STORED_RATIO_LIMIT = 500,
	STORED_FUNCTION_LIMIT = 4 << 20,
	COMPRESSION_LEVEL = 3
};

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct function *)a)->start, ((const struct function *)b)->start);
}

/* What is stored of one binary. */
struct entry {
	VECTOR(struct function) functions;
	struct buffer times; /* of a JIT's functions */
};

static void entry_release(struct entry *entry)
{
	vector_release(&entry->functions);
	buffer_release(&entry->times);
}

/* Numbers come before all the names, since like things compress better together. */
static void encode_entry(const struct binary *binary, const struct entry *entry,
			 struct buffer *plain)
{
	const struct function *functions = entry->functions.items;
	size_t count = entry->functions.count, size_at = plain->size;

	if (!count)
		return;
	buffer_add_u64(plain, 0);
	buffer_add_uleb(plain, binary->kind);
	buffer_add_string(plain, binary->path);
	buffer_add_uleb(plain, binary->build_id.size);
	buffer_add(plain, binary->build_id.bytes, binary->build_id.size);
	buffer_add_uleb(plain, binary->inode);
	buffer_add_uleb(plain, (uint32_t)binary->pid);
	buffer_add_uleb(plain, count);
	for (size_t i = 0; i < count; i++) {
		buffer_add_uleb(plain, functions[i].start - (i ? functions[i - 1].start : 0));
		buffer_add_uleb(plain, functions[i].size);
	}
	for (size_t i = 0; i < count; i++)
		buffer_add_string(plain, functions[i].name);
	if (entry->times.size)
		buffer_add(plain, entry->times.bytes, entry->times.size);
	for (size_t i = 0; binary_has_file(binary) && i < count; i++) {
		buffer_add_uleb(plain, functions[i].unit);
		if (functions[i].unit)
			buffer_add_string(plain, functions[i].unit_name);
	}
	if (binary_has_file(binary))
		buffer_add_uleb(plain, binary->edition);
	uint64_t size = plain->size - size_at - sizeof(size);

	buffer_patch(plain, size_at, &size, sizeof(size));
}

/* In order, one look-up finds in the cache what the last one touched. */
static bool sort_places(const struct map *places, struct symbol_table *sorted)
{
	map_for_each(slot, places)
		if (!vector_push(&sorted->symbols, (struct symbol){ .start = slot->key }))
			return false;
	symbols_sort(sorted->symbols.items, sorted->symbols.count);
	return true;
}

static bool encode_binary(struct binary_store *store, struct binary *binary,
			  const struct map *places, struct buffer *plain)
{
	AUTO(names_release) struct names names = { .store = store, .binary = binary };
	AUTO(entry_release) struct entry entry = { 0 };
	AUTO(map_release) struct map starts = { 0 };
	AUTO(symbol_table_release) struct symbol_table sorted = { 0 };
	struct function function;

	/*
	 * The kernel's functions are loaded for all places at once, and a file's as they are met.
	 */
	if (!names_prepare(&names, places, map_next(places, 0)->key))
		return false;
	if (!sort_places(places, &sorted))
		return false;
	vector_for_each(place, &sorted.symbols) {
		if (binary_has_file(binary) && !names_prepare(&names, places, place->start))
			return false;
		if (names_find(&names, place->start, true, &function) &&
		    !map_number(&starts, function.start) &&
		    (!map_set_number(&starts, function.start, 1) ||
		     !vector_push(&entry.functions, function)))
			return false;
	}
	vector_sort(&entry.functions, compare_starts);
	encode_entry(binary, &entry, plain);
	return true;
}

static bool mark_holders(struct jit_code *code, const struct map *addresses, bool *marks)
{
	struct jit_holders holders;

	map_for_each(slot, addresses) {
		if (!jit_code_holders(code, slot->key, &holders))
			return false;
		for (uint32_t i = 0; i < holders.count; i++)
			marks[holders.numbers[i]] = true;
	}
	return true;
}

/* Every function that was ever at a sampled address, in the order in which the JIT told of them. */
static bool encode_jit(struct binary_store *store, const struct binary *binary,
		       const struct map *addresses, struct buffer *plain)
{
	AUTO(jit_set_release) struct jit_set set = { .store = store };
	AUTO(entry_release) struct entry entry = { 0 };
	struct jit_code *code = jit_set_read(&set, binary, UINT64_MAX);
	AUTO_FREE bool *marks = code ? calloc(code->functions.count + 1, sizeof(*marks)) : NULL;
	AUTO(buffer_release) struct buffer windows = { 0 };
	struct map_window written = MAP_WINDOW_UNKNOWN;
	uint64_t time = 0;

	if (!marks || !mark_holders(code, addresses, marks))
		return false;
	vector_for_each(made, &code->functions) {
		struct function function = { .start = made->start,
					     .size = made->size,
					     .name = jit_function_name(code, made) };

		if (!marks[made - code->functions.items])
			continue;
		if (!vector_push(&entry.functions, function))
			return false;
		buffer_add_uleb(&entry.times, made->since - time);
		time = made->since;
		if (made->since != JIT_UNDATED)
			continue;
		buffer_add_uleb(&windows, made->written.after - written.after);
		buffer_add_uleb(&windows, made->written.by - written.by);
		written = made->written;
	}
	if (windows.size)
		buffer_add(&entry.times, windows.bytes, windows.size);
	encode_entry(binary, &entry, plain);
	return !entry.times.failed && !windows.failed;
}

/* The other sets' places are added to the first's. */
static bool encode_all(struct binary_store *store, struct locations *const *sets, size_t count,
		       struct buffer *plain)
{
	for (size_t i = 1; i < count; i++)
		vector_for_each(location, &sets[i]->all)
			if (!locations_add(sets[0], *location))
				return false;
	for (uint32_t index = 0; count && index < sets[0]->by_binary.count; index++) {
		const struct map *places = &sets[0]->by_binary.items[index];
		struct binary *binary = binary_store_at(store, index);

		if (places->count && !(binary->kind == BINARY_ANONYMOUS
					       ? encode_jit(store, binary, places, plain)
					       : encode_binary(store, binary, places, plain)))
			return false;
	}
	return !plain->failed;
}

/* With a checksum, since a damaged name would otherwise pass for a real one. */
static size_t compress(void *frame, size_t room, const struct buffer *plain)
{
	ZSTD_CCtx *packer = ZSTD_createCCtx();

	if (!packer)
		return 0;
	ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
	size_t size = ZSTD_compress2(packer, frame, room, plain->bytes, plain->size);

	ZSTD_freeCCtx(packer);
	return ZSTD_isError(size) ? 0 : size;
}

void stored_names_encode(struct binary_store *store, struct locations *const *sets, size_t count,
			 struct buffer *footer)
{
	AUTO(buffer_release) struct buffer plain = { 0 };
	struct private_footer end = { .version = PRIVATE_VERSION, .magic = PRIVATE_MAGIC };
	/* The recorder reports an earlier shortage itself, and its file still gets names. */
	const bool had_run_out = binary_store_ran_out_of_memory(store);

	footer->failed |= !encode_all(store, sets, count, &plain) ||
			  binary_store_ran_out_of_memory(store) != had_run_out;
	size_t room = ZSTD_compressBound(plain.size);
	void *frame = buffer_extend(footer, room);

	if (!frame || !(end.frame_size = compress(frame, room, &plain))) {
		footer->failed = true;
		return;
	}
	footer->size -= room - end.frame_size;
	buffer_add(footer, &end, sizeof(end));
}

static struct mapped_file decode_origin(struct cursor *cursor)
{
	uint64_t kind = cursor_uleb(cursor);
	struct mapped_file mapped = { .path = cursor_string(cursor),
				      .in_kernel = kind == BINARY_KERNEL || kind == BINARY_MODULE };
	struct cursor id = cursor_slice(cursor, cursor_uleb(cursor));

	mapped.build_id = build_id_from_bytes(id.at, cursor_left(&id));
	mapped.inode = cursor_uleb(cursor);
	mapped.pid = (int32_t)cursor_uleb(cursor);
	if (kind == BINARY_ANONYMOUS)
		mapped.path = "//anon";
	return mapped;
}

/* Reads an entry's columns side by side. */
struct columns {
	uint64_t left;
	struct cursor numbers, names;
	struct cursor rest; /* the times of a JIT's functions, or the source files of others */
	struct function function;
};

static struct columns columns_of(struct cursor entry)
{
	struct columns columns = { .left = cursor_uleb(&entry) };

	columns.numbers = entry;
	for (uint64_t i = 0; i < columns.left && !entry.failed; i++) {
		cursor_uleb(&entry);
		cursor_uleb(&entry);
	}
	columns.names = entry;
	for (uint64_t i = 0; i < columns.left && !entry.failed; i++)
		cursor_string(&entry);
	columns.rest = entry;
	return entry.failed ? (struct columns){ 0 } : columns;
}

static const struct function *next_function(struct columns *columns)
{
	if (!columns->left)
		return NULL;
	columns->left--;
	columns->function.start += cursor_uleb(&columns->numbers);
	columns->function.size = cursor_uleb(&columns->numbers);
	columns->function.name = cursor_string(&columns->names);
	return &columns->function;
}

static bool decode_functions(struct columns *columns, struct symbol_table *table)
{
	for (const struct function *next; (next = next_function(columns));) {
		uint32_t unit = (uint32_t)cursor_uleb(&columns->rest);
		const char *unit_name = unit ? cursor_string(&columns->rest) : "";

		if (!symbol_table_add(table, next->start, next->size, next->name,
				      strlen(next->name)) ||
		    (unit && next->size && !symbol_table_set_unit(table, unit, unit_name)))
			return false;
	}
	symbol_table_sort(table);
	return true;
}

static bool decode_jit(struct columns *columns, struct jit_code *code)
{
	struct cursor windows = columns->rest;
	struct map_window written = MAP_WINDOW_UNKNOWN;
	uint64_t time = 0;

	for (uint64_t i = 0; i < columns->left; i++)
		cursor_uleb(&windows);
	for (const struct function *next; code && (next = next_function(columns));) {
		const size_t length = strlen(next->name);

		time += cursor_uleb(&columns->rest);
		if (time == JIT_UNDATED) {
			written.after += cursor_uleb(&windows);
			written.by += cursor_uleb(&windows);
			written = windows.failed ? MAP_WINDOW_UNKNOWN : written;
		}
		if (time == JIT_UNDATED ? !jit_code_add_line(code, next->start, next->size, written,
							     next->name, length)
					: !jit_code_add(code, next->start, next->size, time,
							next->name, length))
			return false;
	}
	return code;
}

static bool decode_entry(struct cursor entry, struct stored_names *names)
{
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	struct jit_set *jit = &names->locations->jit;
	struct mapped_file mapped = decode_origin(&entry);
	struct columns columns = columns_of(entry);
	struct binary *binary;

	if (!columns.left)
		names->flaw = DAMAGED;
	else if ((names->function_count += columns.left) > STORED_FUNCTION_LIMIT)
		names->flaw = PAST_A_LIMIT;
	if (names->flaw)
		return true;
	if (strcmp(mapped.path, "//anon") == 0)
		return (binary = binary_store_find(jit->store, &mapped)) &&
		       decode_jit(&columns, jit_set_provide(jit, binary));
	if (!decode_functions(&columns, &table))
		return false;
	mapped.edition = (uint32_t)cursor_uleb(&columns.rest);
	return (binary = binary_store_find(jit->store, &mapped)) &&
	       names->give(names->context, binary, &table);
}

/* This and the next return what is wrong with the footer, or NULL. */
static const char *unpack(const void *frame, size_t frame_size, struct buffer *plain)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);

	if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
		return DAMAGED;
	if (size > MIN(STORED_SIZE_LIMIT, UNPACKING_GRACE + STORED_RATIO_LIMIT * frame_size))
		return PAST_A_LIMIT;
	void *bytes = buffer_extend(plain, size);
	size_t result = bytes ? ZSTD_decompress(bytes, size, frame, frame_size) : size;

	plain->failed |= ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
	return result == size ? NULL : DAMAGED;
}

static const char *read_frame(int fd, uint64_t file_size, struct buffer *plain, uint64_t *offset)
{
	struct private_footer end;

	*offset = file_size - sizeof(end);
	if (file_size < sizeof(end) || !file_read_at(fd, &end, sizeof(end), *offset) ||
	    memcmp(end.magic, PRIVATE_MAGIC, sizeof(end.magic)) != 0 ||
	    end.version != PRIVATE_VERSION)
		return NULL;
	if (end.frame_size > MIN(*offset, (uint64_t)STORED_SIZE_LIMIT))
		return DAMAGED;
	AUTO_FREE void *frame = malloc(end.frame_size + 1);

	*offset -= end.frame_size;
	plain->failed = !frame;
	if (!frame || !file_read_at(fd, frame, end.frame_size, *offset))
		return DAMAGED;
	return unpack(frame, end.frame_size, plain);
}

bool stored_names_read(int fd, uint64_t file_size, struct stored_names *names)
{
	AUTO(buffer_release) struct buffer plain = { 0 };

	names->flaw = read_frame(fd, file_size, &plain, &names->offset);
	if (plain.failed)
		return false;
	for (struct cursor cursor = cursor_over(plain.bytes, plain.size);
	     cursor_left(&cursor) && !names->flaw;)
		if (!decode_entry(cursor_slice(&cursor, cursor_u64(&cursor)), names))
			return false;
	return true;
}
