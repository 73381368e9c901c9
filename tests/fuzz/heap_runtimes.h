/* For the targets that read a runtime whose frames lie in the heap: the fuzzer reads itself. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "runtime/catalog.h"
#include "runtime/heap/heap.h"

/* The seeds know this. The thread's state lies at the start. */
#define MEMORY UINT64_C(0x200000000000)

enum {
	MEMORY_SIZE = 16 * KIB
};

static inline void place(const uint8_t *data, size_t size)
{
	static void *memory;

	if (!memory)
		memory = mmap((void *)MEMORY, MEMORY_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	memset(memory, 0, MEMORY_SIZE);
	memcpy(memory, data, MIN(size, MEMORY_SIZE));
}

static inline void find_anchor(struct heap *heap, const struct heap_frame *frame)
{
	struct heap_anchor anchor = { .frame = frame->address };

	heap->type->code.search(&heap->codes, frame->instruction, frame->address);
	anchor.code = heap_code_around(&heap->codes, frame->instruction, &anchor.offset);
	if (anchor.code && heap->type->is_at_call)
		heap->type->is_at_call(heap, &anchor);
}

/* `heap` begins the runtime's state, and has its type. */
static inline void read_thread(const struct runtime_type *type, struct heap *heap,
			       const uint8_t *data, size_t size)
{
	AUTO(catalog_release) struct catalog catalog = { 0 };
	struct shortage shortage = { 0 };
	const struct runtime_process process = { type,	   &architecture_x86_64, &shortage,
						 &catalog, .home = "runtime",	 .tid = getpid(),
						 .now = 1, .state = heap };
	struct heap_thread thread = { .state = MEMORY };

	place(data, size);
	heap->codes = (struct heap_codes){ &process, .type = &heap->type->code };
	heap->thread = &thread;
	heap->type->read(heap, &thread, &thread.latest);
	if (heap->type->observe && !heap->calls_natively)
		heap->type->observe(heap, &(struct walk){ .count = 0 }, 0);
	else
		REQUIRE(heap_paths_observe(&heap->paths, heap_trail_of(heap), &thread.latest, NULL,
					   NULL));
	for (size_t i = 0; i < MIN(thread.latest.count, 16); i++)
		find_anchor(heap, &thread.latest.items[i]);
	REQUIRE(!shortage.ran_out_of_memory);
	vector_release(&thread.latest);
	vector_release(&thread.pages);
	heap_release(heap);
}
