/* The memory of a PHP process. */
#include "runtime/php/php.h"

#include "heap_runtimes.h"
#include "runtime/php/php_state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct php_layout layout = { 20220829, 0, 56, 76, 80, 88, 152 };
	struct php php = { .heap.type = &php_heap, .layout = &layout };

	read_thread(&php_runtime, &php.heap, data, size);
	snapshot_release(&php.look.outer);
	return 0;
}
