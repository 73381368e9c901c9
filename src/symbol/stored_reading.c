#include "symbol/stored_reading.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"
#include "format/limits.h"
#include "format/private.h"

#define DAMAGED "damaged"
#define PAST_A_LIMIT "past a limit"

enum {
	STORED_SIZE_LIMIT = 512 << 20,
	STORED_RATIO_LIMIT = 500,
	STORED_FUNCTION_LIMIT = 4 << 20
};

static struct mapped_file decode_origin(struct cursor *cursor, uint64_t kind)
{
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
	columns->rest = windows;
	return code;
}

/* `rest` is what follows an entry's functions. */
static bool decode_frames(struct cursor rest, const struct binary *binary,
			  struct stored_names *names)
{
	if (!cursor_left(&rest))
		return true;
	if (!stored_frames_decode(names->frames, binary, &rest))
		return false;
	if (rest.failed)
		names->flaw = names->frames->items > STORED_ITEM_LIMIT ? PAST_A_LIMIT : DAMAGED;
	return true;
}

static bool keep_undecoded(struct cursor entry, struct buffer *kept)
{
	buffer_add_u64(kept, cursor_left(&entry));
	buffer_add(kept, entry.at, cursor_left(&entry));
	return !kept->failed;
}

static bool decode_entry(struct cursor entry, struct stored_names *names)
{
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	struct jit_set *jit = &names->locations->jit;
	const struct cursor whole = entry;
	const uint64_t kind = cursor_uleb(&entry);
	struct mapped_file mapped = decode_origin(&entry, kind);
	struct columns columns = columns_of(entry);
	struct binary *binary;

	if (!columns.left)
		names->flaw = DAMAGED;
	else if ((names->function_count += columns.left) > STORED_FUNCTION_LIMIT)
		names->flaw = PAST_A_LIMIT;
	if (names->flaw)
		return true;
	if (names->fileless && kind != BINARY_FILE && kind != BINARY_VDSO)
		return keep_undecoded(whole, names->fileless);
	if (strcmp(mapped.path, "//anon") == 0)
		return (binary = binary_store_find(jit->store, &mapped)) &&
		       decode_jit(&columns, jit_set_provide(jit, binary)) &&
		       decode_frames(columns.rest, binary, names);
	if (!decode_functions(&columns, &table))
		return false;
	mapped.edition = (uint32_t)cursor_uleb(&columns.rest);
	return (binary = binary_store_find(jit->store, &mapped)) &&
	       names->give(names->context, binary, &table) &&
	       decode_frames(columns.rest, binary, names);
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

static const char *read_frame(int fd, uint64_t file_size, struct buffer *plain,
			      struct stored_names *names)
{
	uint64_t *offset = &names->offset;
	struct private_footer end;

	*offset = file_size - sizeof(end);
	if (file_size < sizeof(end) || !file_read_at(fd, &end, sizeof(end), *offset) ||
	    memcmp(end.magic, PRIVATE_MAGIC, sizeof(end.magic)) != 0 ||
	    end.version != PRIVATE_VERSION)
		return NULL;
	names->is_present = true;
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

	names->flaw = read_frame(fd, file_size, &plain, names);
	if (plain.failed)
		return false;
	for (struct cursor cursor = cursor_over(plain.bytes, plain.size);
	     cursor_left(&cursor) && !names->flaw;)
		if (!decode_entry(cursor_slice(&cursor, cursor_u64(&cursor)), names))
			return false;
	return true;
}
