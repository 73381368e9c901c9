#include <elf.h>
#include <ringtap/common.h>

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/intern.h"
#include "base/options.h"
#include "base/text.h"
#include "unit.h"

static void a_map_agrees_with_an_array(void **state)
{
	AUTO(map_release) struct map map = { 0 };
	uintptr_t model[200] = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (uintptr_t step = 1; step < 3000; step++) {
		uint64_t key = random_next(&seed) % COUNT_OF(model);
		size_t count = 0;

		model[key] = random_next(&seed) % 3 ? step : 0;
		if (model[key])
			assert_true(map_set_number(&map, key << 40, step));
		else
			map_remove(&map, key << 40);
		for (key = 0; key < COUNT_OF(model); key++) {
			assert_int_equal(map_number(&map, key << 40), model[key]);
			count += model[key] != 0;
		}
		assert_int_equal(map.count, count);
		map_for_each(slot, &map)
			count--;
		assert_int_equal(count, 0);
	}
}

static void interning_numbers_by_first_sight(void **state)
{
	AUTO(intern_release) struct intern_table table = { 0 };
	uint32_t seen[40][50] = { 0 }, count = 0, number;
	uint64_t seed = 2;

	(void)state;
	for (int step = 0; step < 10000; step++) {
		size_t size = 1 + random_next(&seed) % 39, last = random_next(&seed) % 50;
		unsigned char bytes[40] = { 0 };

		bytes[size - 1] = last;
		if (!seen[size][last])
			seen[size][last] = ++count;
		assert_true(intern(&table, bytes, size, &number));
		assert_int_equal(number + 1, seen[size][last]);
		assert_memory_equal(intern_at(&table, number), bytes, size + 1);
		assert_int_equal((uintptr_t)intern_at(&table, number) % 8, 0);
	}
}

static void a_cursor_reads_all_or_fails(void **state)
{
	uint64_t seed = 3;

	(void)state;
	for (int shift = 0; shift < 64; shift++) {
		AUTO(buffer_release) struct buffer bytes = { 0 };
		uint64_t value = random_next(&seed) >> shift;

		buffer_add_uleb(&bytes, value);
		buffer_add_string(&bytes, "text");
		buffer_add_u64(&bytes, __builtin_bswap64(value));
		for (size_t size = 0; size <= bytes.size; size++) {
			struct cursor cursor = cursor_over(bytes.bytes, size);

			cursor.swapped = true;
			bool same = cursor_uleb(&cursor) == value;

			same &= strcmp(cursor_string(&cursor), "text") == 0;
			same &= cursor_u64(&cursor) == value;
			assert_int_equal(cursor.failed, size < bytes.size);
			assert_true((same || cursor.failed) && !cursor_left(&cursor));
		}
	}
	struct cursor cursor = cursor_over("\x80\x7f", 2);

	assert_int_equal(cursor_sleb(&cursor), -128);
	assert_null(cursor_array(&cursor, UINT64_C(1) << 61, 8));
}

static void any_bytes_become_printable(void **state)
{
	static const char *const unsafe[] = { "\x1b",	      "\x7f",
					      "\xc2\x9b",     "\xc0\xaf",
					      "\xed\xa0\x80", "\xe2\x80\xa8",
					      "\xe2\x82",     "\xf4\x90\x80\x80" };
	char text[17] = "", whole[80], again[80], part[20];
	uint64_t seed = 4;

	(void)state;
	assert_int_equal(text_printable_length("\xe2\x82\xac"), 3);
	for (size_t i = 0; i < COUNT_OF(unsafe); i++)
		assert_int_equal(text_printable_length(unsafe[i]), 0);
	for (int round = 0; round < 2000; round++) {
		for (size_t i = 0; i + 1 < sizeof(text); i++)
			text[i] = (char)random_next(&seed);
		size_t length = ringtap_printable(whole, sizeof(whole), text);

		assert_int_equal(length, strlen(whole));
		ringtap_printable(again, sizeof(again), whole);
		assert_string_equal(again, whole);
		assert_int_equal(ringtap_printable(part, 1 + round % sizeof(part), text), length);
		assert_true(starts_with(whole, part));
	}
}

static void edit_distance_counts_typing_errors(void **state)
{
	char longest[129] = "";

	(void)state;
	assert_int_equal(ringtap_edit_distance("Cycles", "cycles"), 0);
	assert_int_equal(ringtap_edit_distance("reprot", "report"), 1);
	assert_int_equal(ringtap_edit_distance("kitten", "sitting"), 3);
	memset(longest, 'a', 127);
	assert_int_equal(ringtap_edit_distance("", longest), 127);
	longest[127] = 'a';
	assert_int_equal(ringtap_edit_distance("", longest), SIZE_MAX);
}

static void options_can_be_older_or_newer(void **state)
{
	size_t ours[2], older[] = { sizeof(size_t), 7 }, newer[] = { 3 * sizeof(size_t), 7, 0 };

	(void)state;
	assert_succeeds(options_import(&ours, newer));
	assert_int_equal(ours[1], 7);
	assert_succeeds(options_import(&ours, older));
	assert_int_equal(ours[1], 0);
	newer[2] = 1;
	assert_fails_with(options_import(&ours, newer), "newer");
	older[0] = 0;
	assert_fails_with(options_import(&ours, older), "no size");
}

static void a_build_id_is_found_only_when_whole(void **state)
{
	const struct {
		Elf32_Nhdr other;
		char other_bytes[8];
		Elf32_Nhdr header;
		char bytes[8];
	} notes = { { 4, 1, NT_GNU_BUILD_ID },
		    "Xen\0x",
		    { 4, 4, NT_GNU_BUILD_ID },
		    "GNU\0\x01\x23\xab\xcd" };
	char text[BUILD_ID_TEXT_SIZE];

	(void)state;
	for (size_t size = 0; size <= sizeof(notes); size++) {
		struct build_id id = build_id_from_notes(&notes, size, 4, false);

		build_id_format(&id, text);
		assert_string_equal(text, size == sizeof(notes) ? "0123abcd" : "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(interning_numbers_by_first_sight),
		cmocka_unit_test(a_cursor_reads_all_or_fails),
		cmocka_unit_test(any_bytes_become_printable),
		cmocka_unit_test(edit_distance_counts_typing_errors),
		cmocka_unit_test(options_can_be_older_or_newer),
		cmocka_unit_test(a_build_id_is_found_only_when_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
