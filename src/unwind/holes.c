#include "unwind/holes.h"

#include <sys/uio.h>

enum {
	PAGE_LIMIT = 17,
	/* A stack may be freed and made again, so a hole is filled once in 2^26 ns. */
	EPOCH_BITS = 26
};

void holes_fill(struct rule_cache *cache, const struct walk *walk, uint64_t wanted)
{
	const uint64_t page = page_size(), first = (walk->window.start + walk->window.size) & -page;
	const uint64_t tag = hash_u64(first ^ walk->time >> EPOCH_BITS << 48) + (uint32_t)walk->tid;
	struct cached_rule *entry = rule_cache_entry(cache, tag);
	struct iovec pages[PAGE_LIMIT];
	char bytes[PAGE_LIMIT];
	size_t count = 0;

	if (entry->tag == tag)
		return;
	entry->tag = tag;
	for (; count < PAGE_LIMIT && first + count * page < walk->window.start + wanted; count++)
		pages[count] = (struct iovec){ (void *)(uintptr_t)(first + count * page), 1 };
	process_vm_readv(walk->tid, &(struct iovec){ bytes, count }, 1, pages, count, 0);
}
