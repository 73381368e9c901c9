#include "base/file.h"
#include "symbol/jitdump.h"
#include "symbol/perf_map.h"
#include "unit.h"

static const char *name_at(struct jit_code *code, uint64_t address, uint64_t time)
{
	struct jit_holders holders;
	uint32_t number;

	assert_true(jit_code_holders(code, address, &holders));
	return jit_code_choose(code, holders, time, &number)
		       ? jit_function_name(code, &code->functions.items[number])
		       : "none";
}

static void read_map(const char *text, uint64_t *offset, bool may_grow, struct jit_code *code)
{
	AUTO_CLOSE int fd = file_from_memory(text, strlen(text));

	assert_true(perf_map_read(fd, offset, WHOLE_MAP, may_grow, code));
}

static void test_map_lines(void **state)
{
	AUTO(jit_code_release) struct jit_code code = { 0 };
	uint64_t offset = 0;

	(void)state;
	read_map("\xef\xbb\xbf"
		 "100 100 wide\r\n\r\n"
		 "  0x140\t0X10\tLazy: f (a b.js)  \n"
		 "300 10 early\n2f0 18 late\n"
		 "400 10\n410 0 empty\n420 -1 negative\n430x 10 junk\n440 zz junk\n"
		 "fffffffffffffff0 20 wraps\n5A0 8 last",
		 &offset, false, &code);
	assert_int_equal(code.functions.count, 5);
	assert_string_equal(name_at(&code, 0x13f, 1), "wide");
	assert_string_equal(name_at(&code, 0x140, 1), "none");
	assert_string_equal(jit_function_name(&code, &code.functions.items[1]), "Lazy: f (a b.js)");
	assert_string_equal(name_at(&code, 0x150, 1), "wide");
	assert_string_equal(name_at(&code, 0x200, 1), "none");
	assert_string_equal(name_at(&code, 0x2ff, 1), "late");
	assert_string_equal(name_at(&code, 0x307, 1), "none");
	assert_string_equal(name_at(&code, 0x308, 1), "early");
	assert_string_equal(name_at(&code, 0x5a7, 1), "last");
}

static void test_growing_map(void **state)
{
	AUTO(jit_code_release) struct jit_code code = { 0 };
	uint64_t offset = 0;

	(void)state;
	read_map("10 8 one\n20 8 t", &offset, true, &code);
	assert_string_equal(name_at(&code, 0x20, 1), "none");
	read_map("10 8 one\n20 8 two\n", &offset, true, &code);
	assert_string_equal(name_at(&code, 0x20, 1), "two");
	assert_int_equal(code.functions.count, 2);
}

static void test_large_map(void **state)
{
	AUTO(jit_code_release) struct jit_code code = { 0 };
	AUTO(buffer_release) struct buffer text = { 0 };
	uint64_t offset = 0;

	(void)state;
	/* No part of a very long name may be taken for a line. */
	for (unsigned i = 0; i < 300000; i++)
		buffer_printf(&text, "1 ");
	for (unsigned i = 1; i <= 40000; i++)
		buffer_printf(&text, "\n%x 10 f%u", i * 16, i);
	read_map((char *)text.bytes, &offset, false, &code);
	assert_int_equal(code.functions.count, 40001);
	assert_string_equal(name_at(&code, UINT64_C(31234) * 16, 1), "f31234");
}

static void add_line(struct jit_code *code, uint64_t after, uint64_t by, const char *name)
{
	assert_true(jit_code_add_line(code, 0x10, 8, (struct map_window){ after, by }, name,
				      strlen(name)));
}

static void test_lines_hold_between_their_windows(void **state)
{
	AUTO(jit_code_release) struct jit_code code = { 0 };
	static const struct {
		uint64_t time;
		const char *name;
	} expected[] = { { 1, "a" },	 { 29, "a" }, { 35, "none" }, { 40, "b" },    { 55, "b" },
			 { 75, "none" }, { 80, "d" }, { 89, "d" },    { 999, "none" } };

	(void)state;
	add_line(&code, 10, 20, "a");
	add_line(&code, 30, 40, "b");
	add_line(&code, 50, 60, "b");
	add_line(&code, 70, 80, "c");
	add_line(&code, 70, 80, "d");
	add_line(&code, 90, UINT64_MAX, "e");
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_string_equal(name_at(&code, 0x10, expected[i].time), expected[i].name);
}

static void test_lines_that_came_together_leave_earlier_code_open(void **state)
{
	AUTO(jit_code_release) struct jit_code code = { 0 };

	(void)state;
	add_line(&code, 10, 20, "a");
	add_line(&code, 10, 20, "b");
	assert_string_equal(name_at(&code, 0x10, 5), "none");
	assert_string_equal(name_at(&code, 0x10, 20), "b");
}

static void look(struct map_growth *growth, int fd, uint64_t now)
{
	struct stat status;

	assert_int_equal(fstat(fd, &status), 0);
	/* A time in the future tells nothing of when the file was written. */
	status.st_mtim = (struct timespec){ .tv_sec = INT32_MAX * (time_t)2 };
	if (map_growth_has_news(growth, &status))
		assert_true(map_growth_note(growth, fd, &status, now));
	growth->looked_at = now;
}

/* A JIT puts one function after another at one address. It may write in blocks. */
static void check_watched_jit(uint64_t seed, size_t block, unsigned lines)
{
	AUTO(map_growth_release) struct map_growth growth = { 0 };
	AUTO(jit_code_release) struct jit_code code = { 0 };
	AUTO(buffer_release) struct buffer text = { 0 };
	AUTO_VECTOR VECTOR(unsigned) truth = { 0 };
	AUTO_CLOSE int fd = file_from_memory("", 0);
	uint64_t offset = 0, named = 0;
	size_t written = 0;

	for (unsigned made = 0; made < lines;) {
		if (!made || random_next(&seed) % 8 == 0)
			buffer_printf(&text, "10 8 %06u\n", ++made);
		size_t end = made < lines ? text.size - text.size % block : text.size;

		assert_true(file_write_at(fd, text.bytes + written, end - written, written));
		written = end;
		if (random_next(&seed) % 2)
			look(&growth, fd, truth.count);
		assert_true(vector_push(&truth, made));
	}
	look(&growth, fd, truth.count);
	assert_int_equal(growth.version, 0);
	vector_for_each(step, &growth.steps)
		assert_true(perf_map_read(fd, &offset, *step, true, &code));
	assert_int_equal(code.functions.count, lines);
	for (uint64_t time = 0; time < truth.count; time++) {
		const char *name = name_at(&code, 0x10, time);

		if (strcmp(name, "none") != 0) {
			assert_int_equal(strtoul(name, NULL, 10), truth.items[time]);
			named++;
		}
	}
	assert_true(block > 1 || named > truth.count / 3);
}

static void test_a_watched_map_never_gives_a_wrong_name(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 20; seed++) {
		check_watched_jit(seed, 1, 100);
		check_watched_jit(seed, 127, 100);
	}
	check_watched_jit(1, 1, 24000);
}

static void test_a_map_that_is_written_anew_has_a_new_version(void **state)
{
	static const char *const versions[] = { "10 8 a\n", "08 8 b\n10 8 a\n", "10 8 c\n" };
	AUTO(map_growth_release) struct map_growth growth = { 0 };
	AUTO_CLOSE int fd = file_from_memory("", 0);

	(void)state;
	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		assert_int_equal(ftruncate(fd, 0), 0);
		assert_true(file_write_at(fd, versions[i], strlen(versions[i]), 0));
		look(&growth, fd, i + 1);
		assert_int_equal(growth.version, i);
		assert_int_equal(map_growth_step(&growth, 0)->end, strlen(versions[i]));
	}
}

struct writer {
	struct buffer bytes;
	bool swapped;
};

static void put32(struct writer *writer, size_t value)
{
	buffer_add_u32(&writer->bytes,
		       writer->swapped ? __builtin_bswap32((uint32_t)value) : (uint32_t)value);
}

static void put_record(struct writer *writer, uint32_t type, const uint64_t *fields, size_t count,
		       const char *name, size_t padding)
{
	put32(writer, type);
	put32(writer, 8 + count * 8 + strlen(name) + padding);
	for (size_t i = 0; i < count; i++)
		buffer_add_u64(&writer->bytes,
			       writer->swapped ? __builtin_bswap64(fields[i]) : fields[i]);
	buffer_add(&writer->bytes, name, strlen(name));
	buffer_add_zeros(&writer->bytes, padding);
}

static struct buffer make_dump(bool swapped, bool processor_clock, size_t code_size)
{
	struct writer writer = { .swapped = swapped };

	put32(&writer, 0x4a695444);
	put32(&writer, 1);
	put32(&writer, 40);
	buffer_add_zeros(&writer.bytes, 20);
	buffer_add_u64(&writer.bytes, processor_clock);
	put_record(&writer, 0, (uint64_t[]){ 10, 0, 0x100, 0x100, 0x40, 7 }, 6, "old", code_size);
	put_record(&writer, 2, (uint64_t[]){ 15, 0x100, 0 }, 3, "", 0);
	put_record(&writer, 1, (uint64_t[]){ 20, 0, 0x500, 0x100, 0x500, 0x40, 7 }, 7, "", 0);
	put_record(&writer, 1, (uint64_t[]){ 25, 0, 0x600, 0x100, 0x600, 0x40, 99 }, 7, "", 0);
	put_record(&writer, 0, (uint64_t[]){ 30, 0, 0x120, 0x120, 0x40, 8 }, 6, "new", 1);
	return writer.bytes;
}

static void read_dump(struct jitdump *dump, const void *bytes, size_t size, struct jit_code *code)
{
	AUTO_CLOSE int fd = file_from_memory(bytes, size);

	assert_true(jitdump_read(dump, fd, code));
}

static void test_dump_over_time(void **state)
{
	(void)state;
	for (int swapped = 0; swapped < 2; swapped++) {
		AUTO(buffer_release) struct buffer bytes = make_dump(swapped, false, MIB);
		AUTO(jit_code_release) struct jit_code code = { 0 };
		AUTO(jitdump_release) struct jitdump dump = { 0 };

		read_dump(&dump, bytes.bytes, bytes.size, &code);
		assert_true(jit_code_add(&code, 0, 0x200, JIT_UNDATED, "mapped", 6));
		assert_string_equal(name_at(&code, 0x130, 5), "old");
		assert_string_equal(name_at(&code, 0x130, 29), "old");
		assert_string_equal(name_at(&code, 0x130, 30), "new");
		assert_string_equal(name_at(&code, 0x130, JIT_OTHER_CLOCK), "none");
		assert_string_equal(name_at(&code, 0x160, 30), "mapped");
		assert_string_equal(name_at(&code, 0x53f, 20), "old");
		assert_string_equal(name_at(&code, 0x600, 30), "none");
	}
}

static void test_dump_by_another_clock(void **state)
{
	AUTO(buffer_release) struct buffer bytes = make_dump(false, true, 1);
	AUTO(jit_code_release) struct jit_code code = { 0 };
	AUTO(jitdump_release) struct jitdump dump = { 0 };

	(void)state;
	read_dump(&dump, bytes.bytes, bytes.size, &code);
	assert_string_equal(name_at(&code, 0x100, 30), "old");
	assert_string_equal(name_at(&code, 0x130, 30), "none");
}

static void test_dump_that_grows_byte_by_byte(void **state)
{
	AUTO(buffer_release) struct buffer bytes = make_dump(false, false, 8);
	AUTO(jit_code_release) struct jit_code code = { 0 };
	AUTO(jitdump_release) struct jitdump dump = { 0 };

	(void)state;
	for (size_t size = 0; size <= bytes.size; size++) {
		read_dump(&dump, bytes.bytes, size, &code);
		assert_string_equal(name_at(&code, 0x150, 30), size < bytes.size ? "none" : "new");
	}
	assert_int_equal(code.functions.count, 3);
}

static void test_damaged_dump(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 1000; round++) {
		AUTO(buffer_release) struct buffer bytes = make_dump(false, false, 8);
		AUTO(jit_code_release) struct jit_code code = { 0 };
		AUTO(jitdump_release) struct jitdump dump = { 0 };

		bytes.bytes[random_next(&seed) % bytes.size] = (unsigned char)random_next(&seed);
		read_dump(&dump, bytes.bytes, bytes.size, &code);
		assert_true(strlen(name_at(&code, 0x130, 30)) < bytes.size);
	}
}

static void test_searches_between_additions(void **state)
{
	AUTO(jit_code_release) struct jit_code code = { 0 };
	struct jit_holders holders;
	uint64_t seed = 2, sorted = 0;

	(void)state;
	for (uint32_t count = 1; count <= 4096; count++) {
		uint64_t start = random_next(&seed) % 50000, address = random_next(&seed) % 50000;
		uint64_t size = 1 + random_next(&seed) % (count % 100 ? 40 : 50000);
		uint32_t found = 0;

		assert_true(jit_code_add(&code, start, size, count, "f", 1));
		assert_true(jit_code_holders(&code, address, &holders));
		for (uint32_t i = 0; i < count; i++)
			if (address - code.functions.items[i].start < code.functions.items[i].size)
				assert_true(found < holders.count && holders.numbers[found++] == i);
		assert_int_equal(found, holders.count);
		assert_in_range(code.run_count, 1, 12);
		sorted += count - code.run_bounds[code.run_count - 1];
	}
	assert_in_range(sorted, 4096, 4096 * 12);
}

/* Two entries in V8's manner, for code at 0x1000. Returns the file that offset 9 gets. */
static const char *v8_file(struct jitdump *dump, const char *name, const char path[8])
{
	const struct {
		uint64_t start, count;
		struct {
			uint64_t address;
			uint32_t line, column;
			char path[8];
		} entries[2];
	} record = { 0x1000, 2, { { 0x1040, 3, 0, "/own.js" }, { 0x1048, 4, 0, "" } } };
	unsigned char bytes[sizeof(record)];
	const size_t number = dump->lines.by_function.count;
	const char *file;
	uint32_t line;

	memcpy(bytes, &record, sizeof(record));
	memcpy(bytes + sizeof(bytes) - 8, path, 8);
	assert_true(v8_lines_hold(&dump->v8, cursor_over(bytes, sizeof(bytes))));
	assert_true(v8_lines_announce(&dump->v8, name, &dump->lines));
	assert_true(jit_lines_claim(&dump->lines, 0x1000, number));
	jit_lines_discard(&dump->lines, 0x1000);
	if (!jit_lines_find(&dump->lines, number, 9, &file, &line))
		return "none";
	assert_int_equal(line, 4);
	return file;
}

static void test_lines_of_v8_are_right_or_absent(void **state)
{
	AUTO(jitdump_release) struct jitdump dump = { 0 };
	const char freed[8] = { '\xed', '\xe7', 0, 0, 0, 0, 's', 0 };

	(void)state;
	assert_string_equal(v8_file(&dump, "JS:*f /own.js:1:2", "/lib.js"), "/lib.js");
	assert_string_equal(v8_file(&dump, "JS:^f /own.js:1:2", "/own.js"), "none");
	assert_string_equal(v8_file(&dump, "JS:*f /own.js:1:2", freed), "/own.js");
	assert_string_equal(v8_file(&dump, "JS:*g /longer.js:1:2", freed), "none");
	assert_string_equal(v8_file(&dump, "JS:^h /lib.js:1:2", freed), "none");
	assert_string_equal(v8_file(&dump, "JS:*f /own.js:1:2", freed), "none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_map_lines),
		cmocka_unit_test(test_growing_map),
		cmocka_unit_test(test_searches_between_additions),
		cmocka_unit_test(test_large_map),
		cmocka_unit_test(test_lines_hold_between_their_windows),
		cmocka_unit_test(test_lines_that_came_together_leave_earlier_code_open),
		cmocka_unit_test(test_a_watched_map_never_gives_a_wrong_name),
		cmocka_unit_test(test_a_map_that_is_written_anew_has_a_new_version),
		cmocka_unit_test(test_dump_over_time),
		cmocka_unit_test(test_dump_by_another_clock),
		cmocka_unit_test(test_dump_that_grows_byte_by_byte),
		cmocka_unit_test(test_damaged_dump),
		cmocka_unit_test(test_lines_of_v8_are_right_or_absent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
