/*
 * Judging a chain that the kernel made from frame pointers. It is whole if the unwind tables vouch
 * for each link, up to an entry point or to glibc's call of main() or of a thread's start routine.
 * Debian's glibc keeps no frame pointers, so no chain gets further than that call.
 */
#pragma once

#include "unwind/walk.h"

enum {
	LINK_CACHE_BITS = 14
};

/* One thread uses it. All zeros is an empty one. */
struct link_cache {
	struct {
		uint64_t tag;
		uint64_t link;
	} entries[1 << LINK_CACHE_BITS];
};

/*
 * Judges the walk's frames from `first` on. Those before `known` were found by their rules, and the
 * rest by frame pointers. Lowers the walk's count to those that can be frames at all, and returns
 * whether they make a whole stack.
 */
bool frame_chain_check(struct link_cache *links, struct rule_cache *rules, struct walk *walk,
		       uint32_t first, uint32_t known);
