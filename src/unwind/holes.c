#include "unwind/holes.h"

#include "process/proc.h"

enum {
	/* A stack may be freed and made again, so a hole is filled once in 2^26 ns. */
	EPOCH_BITS = 26
};

void holes_fill(struct rule_cache *cache, const struct walk *walk, uint64_t wanted)
{
	const uint64_t page = page_size(), first = (walk->window.start + walk->window.size) & -page;
	const uint64_t tag = hash_u64(first ^ walk->time >> EPOCH_BITS << 48) + (uint32_t)walk->tid;
	struct cached_rule *entry = rule_cache_entry(cache, tag);
	char byte;

	if (entry->tag == tag)
		return;
	*entry = (struct cached_rule){ .tag = tag };
	for (uint64_t at = first;
	     at < walk->window.start + wanted && proc_probe_memory(walk->tid, at, &byte, 1);)
		at += page;
}
