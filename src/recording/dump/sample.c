/* Every field that a sample can have, in the order of perf_event_open(2). */
#include "recording/dump/dump.h"

/* Newer than our headers. */
#define BRANCH_COUNTERS (UINT64_C(1) << 19)

struct optional_field {
	uint64_t bit;
	const char *layout;
};

static void dump_optional(struct dump *dump, uint64_t bits, const struct optional_field *fields)
{
	for (; fields->bit; fields++)
		if (bits & fields->bit)
			dump_fields(dump, fields->layout);
}

void dump_trailer(struct dump *dump, uint64_t sample_type)
{
	static const struct optional_field fields[] = {
		{ PERF_SAMPLE_TID, "sample.pid:i sample.tid:i" },
		{ PERF_SAMPLE_TIME, "sample.time:u" },
		{ PERF_SAMPLE_ID, "sample.id:u" },
		{ PERF_SAMPLE_STREAM_ID, "sample.stream_id:u" },
		{ PERF_SAMPLE_CPU, "sample.cpu:i :w" },
		{ PERF_SAMPLE_IDENTIFIER, "sample.identifier:u" },
		{ 0 },
	};

	dump_optional(dump, sample_type, fields);
}

void dump_counts(struct dump *dump, uint64_t read_format)
{
	static const struct optional_field times[] = {
		{ PERF_FORMAT_TOTAL_TIME_ENABLED, "time_enabled:u" },
		{ PERF_FORMAT_TOTAL_TIME_RUNNING, "time_running:u" },
		{ 0 },
	};
	const bool is_group = read_format & PERF_FORMAT_GROUP;
	const uint64_t first = dump_fields(dump, is_group ? "values:u" : "value:u");
	char each[32];

	dump_optional(dump, read_format, times);
	snprintf(each, sizeof(each), "%s%s%s", is_group ? "value:u " : "",
		 read_format & PERF_FORMAT_ID ? "value_id:u " : "",
		 read_format & PERF_FORMAT_LOST ? "lost:u" : "");
	if (is_group)
		dump_array(dump, first, each);
	else
		dump_fields(dump, each);
}

static void dump_branches(struct dump *dump, uint64_t type)
{
	uint64_t count = dump_fields(dump, "branches:u");

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		dump_fields(dump, "hw_idx:x");
	dump_array(dump, count, "from:x to:x flags:x");
	if (type & BRANCH_COUNTERS)
		dump_array(dump, count, "counters:x");
}

static void dump_user_stack(struct dump *dump)
{
	const uint64_t window = dump_fields(dump, "stack_size:u");
	struct cursor ahead = dump->bytes;

	if (!window)
		return;
	cursor_bytes(&ahead, window);
	/* Beyond the real part lies whatever the ring held before. */
	uint64_t real = cursor_u64(&ahead);

	real = MIN(real, window);
	dump_bytes(dump, "stack", real);
	cursor_bytes(&dump->bytes, window - real);
	dump_fields(dump, "dyn_size:u");
}

static void dump_variable_fields(struct dump *dump, const struct layout *layout)
{
	const uint64_t type = layout->sample_type;

	if (type & PERF_SAMPLE_READ)
		dump_counts(dump, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		dump_array(dump, dump_fields(dump, "chain_length:u"), "chain:x");
	if (type & PERF_SAMPLE_RAW) {
		uint64_t size = dump_fields(dump, "raw_size:w");

		dump_bytes(dump, "raw", size);
		cursor_bytes(&dump->bytes, MIN((4 - size) % 8, cursor_left(&dump->bytes)));
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		dump_branches(dump, layout->branch_type);
	if (type & PERF_SAMPLE_REGS_USER && dump_fields(dump, "regs_user_abi:u"))
		dump_array(dump, (uint64_t)__builtin_popcountll(layout->user_registers),
			   "regs_user:x");
	if (type & PERF_SAMPLE_STACK_USER)
		dump_user_stack(dump);
}

void dump_sample(struct dump *dump, const struct layout *layout)
{
	static const struct optional_field first[] = {
		{ PERF_SAMPLE_IDENTIFIER, "identifier:u" },
		{ PERF_SAMPLE_IP, "ip:x" },
		{ PERF_SAMPLE_TID, "pid:i tid:i" },
		{ PERF_SAMPLE_TIME, "time:u" },
		{ PERF_SAMPLE_ADDR, "addr:x" },
		{ PERF_SAMPLE_ID, "id:u" },
		{ PERF_SAMPLE_STREAM_ID, "stream_id:u" },
		{ PERF_SAMPLE_CPU, "cpu:i :w" },
		{ PERF_SAMPLE_PERIOD, "period:u" },
		{ 0 },
	};
	static const struct optional_field costs[] = {
		{ PERF_SAMPLE_WEIGHT, "weight:u" },
		{ PERF_SAMPLE_WEIGHT_STRUCT, "weight:w weight2:h weight3:h" },
		{ PERF_SAMPLE_DATA_SRC, "data_src:x" },
		{ PERF_SAMPLE_TRANSACTION, "transaction:x" },
		{ 0 },
	};
	static const struct optional_field last[] = {
		{ PERF_SAMPLE_PHYS_ADDR, "phys_addr:x" },
		{ PERF_SAMPLE_CGROUP, "cgroup:u" },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, "data_page_size:u" },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, "code_page_size:u" },
		{ 0 },
	};
	const uint64_t type = layout->sample_type;

	dump_optional(dump, type, first);
	dump_variable_fields(dump, layout);
	dump_optional(dump, type, costs);
	if (type & PERF_SAMPLE_REGS_INTR && dump_fields(dump, "regs_intr_abi:u"))
		dump_array(dump, (uint64_t)__builtin_popcountll(layout->interrupt_registers),
			   "regs_intr:x");
	dump_optional(dump, type, last);
	if (type & PERF_SAMPLE_AUX)
		dump_bytes(dump, "aux", dump_fields(dump, "aux_size:u"));
}
