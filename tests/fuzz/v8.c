/*
 * V8's heap and code. The input is mapped at a fixed address, where the reader finds it as it would
 * in another process. It begins with a version, and the objects and offsets to ask about.
 */
#include <sys/mman.h>

#include "fuzz.h"
#include "runtime/catalog.h"
#include "runtime/v8/v8_frames.h"
#include "runtime/v8/v8_runtime.h"

#define HEAP UINT64_C(0x200000000000)

enum {
	HEAP_SIZE = 64 * 1024,
	OFFSETS = 24
};

struct questions {
	uint64_t version;
	uint64_t closure, bytecode;
	uint64_t addresses[3];
};

/* The seeds have the same numbers. */
static struct v8_layout layout_for(uint64_t version)
{
	static const uint32_t versions[][2] = { { 11, 3 }, { 12, 4 }, { 13, 6 } };
	const uint32_t *chosen = versions[version % COUNT_OF(versions)];
	struct v8_layout layout = *v8_layout_of_version(chosen[0], chosen[1]);

	layout.shared_type = 200, layout.scope_type = 201, layout.script_type = 202;
	layout.bytecode_type = 203, layout.code_type = 204, layout.stream_type = 205;
	layout.baseline_kind = 10, layout.function_shared = 32, layout.scope_variables = 3;
	layout.bytecode_start = 64, layout.stream_start = 32;
	layout.literals_index = 2, layout.inlinings_index = 8;
	return layout;
}

static void check(struct v8_frames frames)
{
	REQUIRE(frames.count);
	for (size_t i = 0; i < frames.count; i++)
		REQUIRE(is_managed_address(frames.addresses[i]) ||
			(!frames.addresses[i] && frames.count == 1));
}

static void ask(struct v8_cache *cache, const struct questions *questions)
{
	const struct v8_sighting sighting = { cache->heap.process->now, questions->closure };

	for (int32_t offset = -1; offset < OFFSETS; offset += 3)
		check(v8_frames_of_bytecode(
			cache, v8_cache_bytecode(cache, questions->bytecode, sighting), offset));
	for (size_t i = 0; i < COUNT_OF(questions->addresses) * OFFSETS; i++) {
		const uint64_t address =
			HEAP + (questions->addresses[i / OFFSETS] + i % OFFSETS) % HEAP_SIZE;
		struct v8_code *code = v8_cache_machine_code(cache, address, HEAP, sighting);

		if (code && code->kind != V8_STUB)
			check(v8_frames_of_machine_code(cache, code, address, sighting));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the seeds' pointers lead there. */
	unsigned char *heap = mmap((void *)HEAP, HEAP_SIZE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	AUTO(catalog_release) struct catalog catalog = { 0 };
	struct shortage shortage = { 0 };
	struct runtime_process process = { .type = &v8_runtime,
					   .shortage = &shortage,
					   .catalog = &catalog,
					   .home = "node",
					   .tid = getpid() };
	struct questions questions;

	REQUIRE(heap != MAP_FAILED);
	memcpy(heap, data, MIN(size, HEAP_SIZE));
	memcpy(&questions, heap, sizeof(questions));
	AUTO(v8_cache_release)
	struct v8_cache cache = { .heap = { &process, .layout = layout_for(questions.version) },
				  .has_sought_sizes = true };

	buffer_add(&cache.sizes, heap + sizeof(questions), 48);
	/* The second round finds the heap as it was, and the third finds it changed. */
	for (size_t round = 0; round < 3; round++) {
		process.now += SECOND;
		cache.heap.allowance = 4 * MIB;
		ask(&cache, &questions);
		heap[(questions.version >> 8) % HEAP_SIZE] ^= (unsigned char)round;
	}
	REQUIRE(!shortage.ran_out_of_memory);
	munmap(heap, HEAP_SIZE);
	return 0;
}
