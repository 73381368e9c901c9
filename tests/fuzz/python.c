/* The memory of a Python process. The fuzzer reads its own, where it has put its input. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "runtime/catalog.h"
#include "runtime/python/python.h"
#include "runtime/python/python_calls.h"
#include "runtime/python/python_layouts.h"

/* The seeds know these. The thread's state lies at the start. */
#define MEMORY UINT64_C(0x200000000)
#define CODE_TYPE UINT64_C(0xc0dec0de)

enum {
	MEMORY_SIZE = 16 * KIB,
	/* Later versions differ in their offsets alone, which the process tells. */
	LAYOUT_COUNT = 4
};

static void place(const uint8_t *data, size_t size)
{
	static void *memory;

	if (!memory)
		memory = mmap((void *)MEMORY, MEMORY_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	memset(memory, 0, MEMORY_SIZE);
	memcpy(memory, data, MIN(size, MEMORY_SIZE));
}

static void read_thread(const struct runtime_process *process, const struct python_layout *layout)
{
	AUTO(python_codes_release) struct python_codes codes = { process, layout, .type = CODE_TYPE };
	AUTO(python_reader_release) struct python_reader reader = { 0 };
	AUTO(python_calls_release) struct python_calls calls = { 0 };
	python_frames frames = { 0 };
	page_list pages = { 0 };
	struct python_gap gap;

	python_read_frames(&reader, &codes, MEMORY, &pages, &frames);
	if (python_inlines_calls(layout))
		python_calls_observe(&calls, &codes, MEMORY, &frames, 0);
	for (size_t i = 0; i < MIN(frames.count, 16); i++) {
		struct python_anchor anchor = { .frame = frames.items[i].address };

		anchor.code = python_code_around(&codes, frames.items[i].instruction, true,
						 &anchor.offset);
		if (anchor.code &&
		    python_calls_recall(&calls, (struct python_setting){ .top = MEMORY }, &anchor, &gap))
			REQUIRE(gap.count <= PYTHON_GAP_LIMIT && gap.step <= calls.paths.steps.count);
	}
	vector_release(&frames);
	vector_release(&pages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(catalog_release) struct catalog catalog = { 0 };
	struct shortage shortage = { 0 };
	const struct runtime_process process = { &python_runtime,    &architecture_x86_64,
						 &shortage,	     &catalog,
						 .home = "python3", .tid = getpid(),
						 .now = 1 };

	if (!size)
		return 0;
	place(data, size);
	read_thread(&process, &python_layouts[data[0] % LAYOUT_COUNT]);
	REQUIRE(!shortage.ran_out_of_memory);
	return 0;
}
