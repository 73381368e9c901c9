#include "binary/go_module.h"

#include "base/cursor.h"

/* Positions of words in the moduledata. */
enum {
	TABLE = 0,
	NAMES = 1,
	FIRST_CODE = 20,
	END_OF_CODE = 21,
	TEXT_START = 22,
	FUNCTION_DATA = 38,
	COVERAGE_WORDS = 2
};

static uint64_t word_at(struct cursor words, uint8_t size, size_t position)
{
	cursor_bytes(&words, position * size);
	return size == 8 ? cursor_u64(&words) : cursor_u32(&words);
}

static bool search(struct cursor words, const struct go_landmarks *marks, struct go_module *module)
{
	const uint8_t size = marks->word_size;

	for (; cursor_left(&words); cursor_bytes(&words, size)) {
		if (word_at(words, size, TABLE) != marks->table ||
		    word_at(words, size, NAMES) != marks->names)
			continue;
		module->text_start = word_at(words, size, TEXT_START);
		module->function_data = word_at(
			words, size, FUNCTION_DATA + (marks->has_coverage ? COVERAGE_WORDS : 0));
		if (word_at(words, size, FIRST_CODE) == module->text_start + marks->first_code &&
		    word_at(words, size, END_OF_CODE) == module->text_start + marks->end_of_code)
			return true;
	}
	return false;
}

/* Some linkers leave a pointer zero in the file, and state its value only in its relocation. */
static void relocate(const struct image *image, uint64_t address, unsigned char *bytes, size_t size)
{
	size_t table_size = 0;
	AUTO_FREE void *table = image_read_section(
		image, image_section(image, ".rela.dyn") ? ".rela.dyn" : ".rela", &table_size);
	struct cursor entries = cursor_over(table, table_size);

	entries.swapped = image->swapped;
	while (cursor_left(&entries)) {
		const uint64_t at = cursor_u64(&entries) - address;
		const bool has_symbol = ELF64_R_SYM(cursor_u64(&entries));
		const void *addend = cursor_bytes(&entries, sizeof(uint64_t));

		if (addend && !has_symbol && at < size && size - at >= sizeof(uint64_t))
			memcpy(bytes + at, addend, sizeof(uint64_t));
	}
}

bool go_module_find(const struct image *image, const struct go_landmarks *marks,
		    struct go_module *module)
{
	const struct image_part *section =
		image_section(image, ".go.module") ?: image_section(image, ".noptrdata");
	size_t size = 0;
	AUTO_FREE unsigned char *bytes =
		section ? image_read_section(image, section->name, &size) : NULL;
	struct cursor words = cursor_over(bytes, size);

	words.swapped = image->swapped;
	if (search(words, marks, module))
		return true;
	if (!bytes || marks->word_size != sizeof(uint64_t))
		return false;
	relocate(image, section->address, bytes, size);
	return search(words, marks, module);
}
