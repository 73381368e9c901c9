#include "binary/go_table.h"

#include "base/file.h"
#include "binary/go_module.h"

#define MAGIC_1_16 0xfffffffaU
#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U
#define NO_DATA UINT32_MAX

enum {
	/* Positions in the two arrays that follow a function's fields. */
	INLINE_PROGRAM = 2,
	INLINE_TREE = 3,
	CALL_SIZE_1_18 = 20,
	CALL_SIZE_1_20 = 16,
	NAME_LIMIT = 64 * 1024
};

static uint64_t read_word(struct cursor *cursor, size_t size)
{
	return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

static struct cursor from(struct cursor cursor, uint64_t offset)
{
	cursor_bytes(&cursor, offset);
	return cursor;
}

/* "" if there is none. */
static const char *text_at(struct cursor texts, uint64_t offset)
{
	texts = from(texts, offset);
	texts = cursor_slice(&texts, MIN(cursor_left(&texts), NAME_LIMIT));
	return cursor_string(&texts);
}

bool go_table_parse(struct go_table *go, const void *bytes, size_t size, bool swapped)
{
	struct cursor all = cursor_over(bytes, size);
	struct go_table found = { .section = go->section };
	struct cursor *parts[] = { &found.names, &found.units, &found.files, &found.programs,
				   &found.functions };

	all.swapped = swapped;
	struct cursor header = all;
	uint32_t magic = cursor_u32(&header);

	if ((magic != MAGIC_1_16 && magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    cursor_u16(&header))
		return false;
	found.layout = magic == MAGIC_1_16   ? GO_LAYOUT_1_16
		       : magic == MAGIC_1_18 ? GO_LAYOUT_1_18
					     : GO_LAYOUT_1_20;
	found.quantum = cursor_u8(&header);
	const uint8_t word = found.word_size = cursor_u8(&header);

	found.count = read_word(&header, word);
	read_word(&header, word); /* the number of files */
	found.text_start = magic == MAGIC_1_16 ? 0 : read_word(&header, word);
	found.field_size = magic == MAGIC_1_16 ? word : 4;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		*parts[i] = from(all, read_word(&header, word));
	if (header.failed || (word != 4 && word != 8) || !found.quantum || !found.count ||
	    found.count >= cursor_left(&found.functions) / found.field_size / 2)
		return false;
	*go = found;
	return true;
}

/* The list has a start and an offset for each function, and then the end of the last. */
static uint64_t list_field(const struct go_table *go, uint64_t index)
{
	struct cursor field = from(go->functions, index * go->field_size);

	return read_word(&field, go->field_size);
}

static uint64_t start_of(const struct go_table *go, uint64_t number)
{
	return go->text_start + list_field(go, 2 * number);
}

/* A C linker merges the table of a position-independent program into a larger section. */
static bool search_section(struct go_table *go, const struct image *image, const char *name,
			   struct go_landmarks *marks)
{
	size_t size = 0;
	unsigned char *bytes = go->section = image_read_section(image, name, &size);

	for (size_t at = 0; bytes && at < size; at += 8) {
		if (!go_table_parse(go, bytes + at, size - at, image->swapped))
			continue;
		const uint64_t section = image_section(image, name)->address;

		*marks = (struct go_landmarks){
			.table = section + at,
			.names = section + (uint64_t)(go->names.at - bytes),
			.first_code = list_field(go, 0),
			.end_of_code = list_field(go, 2 * go->count),
			.word_size = go->word_size,
			.has_coverage = go->layout >= GO_LAYOUT_1_20,
		};
		return true;
	}
	go_table_release(go);
	return false;
}

void go_table_open(struct go_table *go, const struct image *image)
{
	struct go_landmarks marks;
	struct go_module module;

	if (!search_section(go, image, ".gopclntab", &marks) &&
	    !search_section(go, image, ".data.rel.ro.gopclntab", &marks) &&
	    !(image_section(image, ".go.buildinfo") &&
	      search_section(go, image, ".data.rel.ro", &marks)))
		return;
	if (go->layout >= GO_LAYOUT_1_18 && go_module_find(image, &marks, &module)) {
		go->text_start = module.text_start;
		go->function_data = module.function_data;
	}
	const struct image_part *text = image_section(image, ".text");

	/* Go 1.26 leaves the header's start of the code zero, and so may a relocation. */
	if (text && start_of(go, 0) < text->address)
		go_table_release(go);
}

void go_table_release(struct go_table *go)
{
	free(go->section);
	*go = (struct go_table){ 0 };
}

static uint32_t array_item(struct cursor array, uint32_t count, uint32_t index, uint32_t otherwise)
{
	array = from(array, index * sizeof(uint32_t));
	const uint32_t item = cursor_u32(&array);

	return index < count && !array.failed ? item : otherwise;
}

bool go_table_function(const struct go_table *go, uint64_t number, struct go_function *function)
{
	struct cursor fields = from(go->functions, list_field(go, 2 * number + 1));

	*function = (struct go_function){ .entry = start_of(go, number),
					  .end = start_of(go, number + 1),
					  .inline_tree = NO_DATA };
	cursor_bytes(&fields, go->field_size); /* its start again */
	function->name = text_at(go->names, cursor_u32(&fields));
	cursor_bytes(&fields, 8); /* of arguments and deferred calls */
	function->stack_program = cursor_u32(&fields);
	function->file_program = cursor_u32(&fields);
	function->line_program = cursor_u32(&fields);
	const uint32_t program_count = cursor_u32(&fields);

	function->unit = cursor_u32(&fields);
	if (go->layout >= GO_LAYOUT_1_20)
		function->first_line = cursor_u32(&fields);
	if (go->layout >= GO_LAYOUT_1_18) {
		cursor_u8(&fields); /* which of the runtime's special functions it is */
		function->flags = cursor_u8(&fields);
		cursor_u8(&fields);
		const uint8_t data_count = cursor_u8(&fields);

		function->inline_program = array_item(fields, program_count, INLINE_PROGRAM, 0);
		function->inline_tree = array_item(from(fields, program_count * sizeof(uint32_t)),
						   data_count, INLINE_TREE, NO_DATA);
	}
	return !fields.failed && function->entry < function->end;
}

bool go_table_find(const struct go_table *go, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = go->count;

	if (!go->count || address < start_of(go, 0) || address >= start_of(go, go->count))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(go, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return go_table_function(go, low, function);
}

/* A program is pairs of a change of value and the distance for which the value then holds. */
static bool value_at(const struct go_table *go, uint32_t offset, uint64_t distance, uint32_t *value)
{
	struct cursor program = from(go->programs, offset);
	uint64_t covered = 0;

	*value = UINT32_MAX;
	while (offset && covered <= distance) {
		uint32_t change = (uint32_t)cursor_uleb(&program);

		if (program.failed || (!change && covered))
			return false;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		covered += cursor_uleb(&program) * go->quantum;
	}
	return *value <= INT32_MAX;
}

bool go_table_stack_delta(const struct go_table *go, const struct go_function *function,
			  uint64_t address, uint32_t *delta)
{
	return value_at(go, function->stack_program, address - function->entry, delta);
}

bool go_table_line(const struct go_table *go, const struct go_function *function, uint64_t address,
		   const char **file, uint32_t *line)
{
	uint32_t file_number;

	if (!value_at(go, function->file_program, address - function->entry, &file_number) ||
	    !value_at(go, function->line_program, address - function->entry, line))
		return false;
	struct cursor entry = from(go->units, ((uint64_t)function->unit + file_number) * 4);

	*file = text_at(go->files, cursor_u32(&entry));
	return !entry.failed && **file;
}

bool go_table_inlined_call(const struct go_table *go, const struct image *image,
			   const struct go_function *function, uint64_t address,
			   struct go_inlined_call *call)
{
	const bool is_new = go->layout >= GO_LAYOUT_1_20;
	const size_t size = is_new ? CALL_SIZE_1_20 : CALL_SIZE_1_18;
	unsigned char bytes[CALL_SIZE_1_18];
	struct cursor fields = cursor_over(bytes, size);
	uint64_t offset;
	uint32_t index;

	if (!go->function_data || function->inline_tree == NO_DATA ||
	    !value_at(go, function->inline_program, address - function->entry, &index) ||
	    !image_offset_of(image, go->function_data + function->inline_tree + index * size,
			     &offset) ||
	    !file_read_at(image->fd, bytes, size, offset))
		return false;
	fields.swapped = image->swapped;
	cursor_bytes(&fields, is_new ? 4 : 12);
	call->callee = text_at(go->names, cursor_u32(&fields));
	call->site = function->entry + cursor_u32(&fields);
	call->first_line = is_new ? cursor_u32(&fields) : 0;
	return *call->callee && call->site < function->end;
}
