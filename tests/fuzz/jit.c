/*
 * Perf maps and jitdumps. The input is read as both, once whole and once as a file that grows, and
 * the two readings must agree.
 */
#include "base/file.h"
#include "fuzz.h"
#include "symbol/jitdump.h"
#include "symbol/perf_map.h"

enum {
	STAGES = 3,
	LOOK_UPS = 32
};

typedef void reader_fn(int fd, bool may_grow, struct jitdump *progress, struct jit_code *code);

static void read_map(int fd, bool may_grow, struct jitdump *progress, struct jit_code *code)
{
	REQUIRE(perf_map_read(fd, &progress->file.offset, WHOLE_MAP, may_grow, code));
}

static void read_dump(int fd, bool may_grow, struct jitdump *progress, struct jit_code *code)
{
	(void)may_grow;
	REQUIRE(jitdump_read(progress, fd, code));
}

static void look_up(struct jit_code *code)
{
	for (size_t i = 0; i < MIN(code->functions.count, LOOK_UPS); i++) {
		const struct jit_function *function = &code->functions.items[i];
		uint64_t address = function->start + function->size - 1;
		struct jit_holders holders;
		uint32_t number;

		REQUIRE(jit_code_holders(code, address, &holders) && holders.count);
		if (!jit_code_choose(code, holders, function->since, &number))
			continue;
		function = &code->functions.items[number];
		REQUIRE(address - function->start < function->size);
		REQUIRE(strlen(jit_function_name(code, function)));
	}
}

static void look_up_lines(const struct jit_lines *lines, const struct jit_code *code)
{
	const char *file;
	uint32_t line;

	for (size_t i = 0; i < MIN(code->functions.count, LOOK_UPS); i++)
		if (jit_lines_find(lines, i, code->functions.items[i].size - 1, &file, &line))
			REQUIRE(strlen(file) && line);
}

static void read_in_stages(reader_fn *reader, const uint8_t *data, size_t size, size_t stages,
			   struct jit_code *code)
{
	AUTO(jitdump_release) struct jitdump progress = { .reads_lines = true };
	AUTO_CLOSE int fd = file_from_memory(data, 0);

	for (size_t stage = 1; stage <= stages; stage++) {
		REQUIRE(file_write_at(fd, data, size * stage / stages, 0));
		reader(fd, stage < stages, &progress, code);
		look_up(code);
		look_up_lines(&progress.lines, code);
	}
}

static void compare_readings(reader_fn *reader, const uint8_t *data, size_t size)
{
	AUTO(jit_code_release) struct jit_code whole = { 0 };
	AUTO(jit_code_release) struct jit_code grown = { 0 };

	read_in_stages(reader, data, size, 1, &whole);
	read_in_stages(reader, data, size, STAGES, &grown);
	REQUIRE(whole.functions.count == grown.functions.count);
	/* No record makes more of a name than it holds. */
	REQUIRE(whole.names.size <= size);
	for (size_t i = 0; i < whole.functions.count; i++) {
		const struct jit_function *a = &whole.functions.items[i];
		const struct jit_function *b = &grown.functions.items[i];

		REQUIRE(a->start == b->start && a->size == b->size && a->since == b->since);
		REQUIRE(strcmp(jit_function_name(&whole, a), jit_function_name(&grown, b)) == 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	compare_readings(read_map, data, size);
	compare_readings(read_dump, data, size);
	return 0;
}
