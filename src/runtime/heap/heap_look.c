#include "runtime/heap/heap_look.h"

#include <sys/uio.h>

static bool copy(struct heap_look *look, const struct runtime_process *process, uint64_t pointer,
		 uint64_t start, uint64_t end)
{
	const size_t size = end - start;
	const struct iovec frames = { (void *)(uintptr_t)start, size };
	const struct iovec remote[] = { frames, { (void *)(uintptr_t)pointer, 8 }, frames, frames };
	const struct iovec local[] = { { look->copies[0], size },
				       { &look->innermost, 8 },
				       { look->copies[1], size },
				       { look->copies[2], size } };

	look->start = start;
	look->size = size;
	return process_vm_readv(process->tid, local, COUNT_OF(local), remote, COUNT_OF(remote),
				0) == (ssize_t)(3 * size + 8);
}

void heap_look_take(struct heap_look *look, const struct runtime_process *process, uint64_t pointer,
		    const page_list *pages)
{
	const uint64_t middle = runtime_read_word(process, pointer) & ~UINT64_C(7);
	const uint64_t start = middle - HEAP_LOOK_SIZE / 2, end = start + HEAP_LOOK_SIZE;
	const uint64_t page = middle & -(uint64_t)SNAPSHOT_PAGE;

	/* The next page may not be mapped. */
	if (middle < SNAPSHOT_PAGE ||
	    (!copy(look, process, pointer, start, end) &&
	     !copy(look, process, pointer, MAX(start, page), MIN(end, page + SNAPSHOT_PAGE))) ||
	    look->innermost - look->start >= look->size)
		look->innermost = look->size = 0;
	snapshot_take(&look->outer, process, pages);
}

static bool holds(const struct heap_look *look, uint64_t address)
{
	return address % 8 == 0 && address - look->start < look->size;
}

uint64_t heap_look_word(struct heap_look *look, uint64_t address)
{
	return holds(look, address) ? load_u64(look->copies[1] + (address - look->start))
				    : snapshot_word(&look->outer, address);
}

bool heap_look_is_steady(const struct heap_look *look, uint64_t address)
{
	const uint64_t at = address - look->start;

	return !holds(look, address) ||
	       (load_u64(look->copies[0] + at) == load_u64(look->copies[1] + at) &&
		load_u64(look->copies[1] + at) == load_u64(look->copies[2] + at));
}
