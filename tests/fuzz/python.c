/* The memory of a Python process. */
#include "runtime/python/python.h"

#include "heap_runtimes.h"
#include "runtime/python/python_layouts.h"
#include "runtime/python/python_state.h"

enum {
	/* Later versions differ in their offsets alone, which the process tells. */
	LAYOUT_COUNT = 4
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct python python = { .heap.type = &python_heap,
				 .layout = python_layouts[size ? data[0] % LAYOUT_COUNT : 0],
				 .code_type = 0xc0dec0de };

	python.heap.calls_natively = !python_inlines_calls(&python.layout);
	read_thread(&python_runtime, &python.heap, data, size);
	snapshot_release(&python.first);
	snapshot_release(&python.second);
	return 0;
}
