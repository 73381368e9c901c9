/* The memory of a Ruby process. */
#include "runtime/ruby/ruby.h"

#include "heap_runtimes.h"
#include "runtime/ruby/ruby_state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct ruby_layout layouts[] = { { 304, 56, 112, 24 }, { 301, 64, 120, 16 } };
	struct ruby ruby = { .heap.type = &ruby_heap, .layout = &layouts[size % 2] };

	read_thread(&ruby_runtime, &ruby.heap, data, size);
	snapshot_release(&ruby.look.outer);
	return 0;
}
