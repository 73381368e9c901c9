/*
 * The memory of a JVM, from its tables to its code cache, and one stack in it. The input lies at
 * BASE. It starts with the addresses of the three tables, and then a thread's pc, sp, fp and r13.
 */
#include <sys/mman.h>

#include "fuzz.h"
#include "runtime/catalog.h"
#include "runtime/edits.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/hotspot_interpreter.h"

#define BASE UINT64_C(0x10000000)

enum {
	SIZE = 64 * 1024,
	DEPTH = 32
};

static void walk_and_describe(struct runtime_process *process, const uint64_t *head)
{
	static struct runtime_edits edits;
	uint64_t addresses[DEPTH], stack_pointers[DEPTH], frame_pointers[DEPTH];
	struct frame frame = { head[3], head[4], head[5], .is_exact = true };
	struct walk walk = { .time = process->now - 1,
			     .window = { (const void *)head, BASE, .size = SIZE },
			     .first = { .pc = frame.address, .known = UINT64_MAX },
			     .addresses = addresses,
			     .stack_pointers = stack_pointers,
			     .frame_pointers = frame_pointers,
			     .limit = DEPTH };

	walk.first.values[HOTSPOT_R13] = head[6];
	do {
		addresses[walk.count] = frame.address;
		stack_pointers[walk.count] = frame.sp;
		frame_pointers[walk.count++] = frame.fp;
	} while (walk.count < DEPTH && hotspot_runtime.step(process, &walk, &frame) && !frame.end);

	edits_begin(&edits, walk.count);
	hotspot_runtime.describe(
		process,
		&(struct runtime_stack){ .walk = &walk, .walked = walk.count, .edits = &edits });
	REQUIRE(edits_apply(&edits, &walk) <= DEPTH);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint64_t *memory;
	AUTO(catalog_release) struct catalog catalog = { 0 };
	struct shortage shortage = { 0 };
	struct runtime_process process = { .type = &hotspot_runtime,
					   .architecture = &architecture_x86_64,
					   .shortage = &shortage,
					   .catalog = &catalog,
					   .home = "libjvm.so",
					   .pid = getpid(),
					   .tid = getpid() };

	if (!memory)
		memory = mmap((void *)BASE, SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	memset(memory, 0, SIZE);
	memcpy(memory, data, MIN(size, SIZE));
	/* The second walk finds the first one's descriptions, and checks them. */
	if (hotspot_attach(&process, memory) == ATTACHED)
		for (process.now = SECOND; process.now <= 2 * SECOND; process.now += SECOND)
			walk_and_describe(&process, memory);
	if (process.state)
		hotspot_runtime.detach(&process);
	REQUIRE(!shortage.ran_out_of_memory);
	return 0;
}
