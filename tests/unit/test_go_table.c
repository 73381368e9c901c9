#include "symbol/go_names.h"
#include "unit.h"

#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum {
	TEXT = 0x401000,
	NAMES = 0x60,
	UNITS = 0x80,
	FILES = 0x90,
	PROGRAMS = 0xa0,
	FUNCTIONS = 0xc0,
	DETAILS = 0x100,
	DETAILS_SIZE = 0x40,
	TABLE_SIZE = DETAILS + 2 * DETAILS_SIZE
};

static unsigned char *put(unsigned char *at, uint64_t value, size_t size)
{
	return mempcpy(at, &value, size);
}

/* main.one has 0x20 bytes, in lines 10 and then 8 of a.go. main.two has 0x10, and no lines. */
static void make_table(unsigned char *bytes, uint32_t magic, size_t word)
{
	const uint64_t header[] = { 2, 1, TEXT, NAMES, UNITS, FILES, PROGRAMS, FUNCTIONS };
	const unsigned char programs[] = { 0, 2, 0x20, 0, 22, 0x08, 3, 0x18, 0 };
	const uint32_t details[2][8] = { { 0, 0, 0, 0, 1, 4, 0, 1 }, { 9 } };
	size_t field = magic == GO_1_16 ? word : 4;
	uint64_t base = magic == GO_1_16 ? TEXT : 0;

	memset(bytes, 0, TABLE_SIZE);
	unsigned char *at = put(put(put(bytes, magic, 6), 1, 1), word, 1);

	for (size_t i = 0; i < COUNT_OF(header); i++)
		if (header[i] != base)
			at = put(at, header[i], word);
	memcpy(bytes + NAMES, "main.one\0main.two", 18);
	put(bytes + UNITS + 4, 2, 4);
	memcpy(bytes + FILES + 2, "a.go", 5);
	memcpy(bytes + PROGRAMS, programs, sizeof(programs));
	at = bytes + FUNCTIONS;
	for (size_t i = 0; i < 2; i++) {
		size_t place = DETAILS + i * DETAILS_SIZE;

		at = put(put(at, base + i * 0x20, field), place - FUNCTIONS, field);
		memcpy(bytes + place + field, details[i], sizeof(details[i]));
	}
	put(at, base + 0x30, field);
}

static void load(const struct go_table *go, struct symbol_table *table)
{
	struct image_part text = {
		.address = TEXT, .offset = 0x1000, .size = 0x100, .executable = true
	};
	struct image image = { .segments = { &text, 1, 1 } };

	assert_true(go_names_load(go, &image, table));
}

static uint32_t line_at(const struct go_table *go, uint64_t address)
{
	struct go_function function;
	const char *file;
	uint32_t line;

	if (!go_table_find(go, address, &function) ||
	    !go_table_line(go, &function, address, &file, &line))
		return 0;
	assert_string_equal(file, "a.go");
	return line;
}

static void check_layout(uint32_t magic, size_t word)
{
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	unsigned char bytes[TABLE_SIZE];
	struct go_table go = { 0 };

	make_table(bytes, magic, word);
	assert_true(go_table_parse(&go, bytes, sizeof(bytes), false));
	load(&go, &table);
	assert_string_equal(symbol_name(&table, symbol_table_find(&table, 0x101f)), "main.one");
	assert_string_equal(symbol_name(&table, symbol_table_find(&table, 0x1020)), "main.two");
	assert_null(symbol_table_find(&table, 0x1030));
	assert_int_equal(line_at(&go, TEXT - 1), 0);
	assert_int_equal(line_at(&go, TEXT + 7), 10);
	assert_int_equal(line_at(&go, TEXT + 8), 8);
	assert_int_equal(line_at(&go, TEXT + 0x20), 0);
}

static void test_layouts(void **state)
{
	(void)state;
	for (size_t word = 4; word <= 8; word += 4) {
		check_layout(GO_1_16, word);
		check_layout(GO_1_18, word);
		check_layout(GO_1_20, word);
	}
}

static void test_damage(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 5000; round++) {
		AUTO(symbol_table_release) struct symbol_table table = { 0 };
		unsigned char bytes[TABLE_SIZE];
		struct go_table go = { 0 };
		struct go_function function;
		const char *file;
		uint32_t line;

		make_table(bytes, GO_1_20, 8);
		bytes[random_next(&seed) % TABLE_SIZE] = (unsigned char)random_next(&seed);
		go_table_parse(&go, bytes, TABLE_SIZE - random_next(&seed) % 0x80, false);
		load(&go, &table);
		assert_true(table.symbols.count <= go.count);
		if (go_table_find(&go, TEXT + 8, &function) &&
		    go_table_line(&go, &function, TEXT + 8, &file, &line))
			assert_in_range((uintptr_t)strchr(file, 0) - (uintptr_t)bytes, 0,
					TABLE_SIZE - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_layouts),
		cmocka_unit_test(test_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
