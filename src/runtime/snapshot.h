/*
 * A copy of the pages of a process that a runtime's frames lie in. It starts with those that the
 * last one needed, in a single call, so that they show nearly one moment. All zeros is an empty
 * one.
 */
#pragma once

#include "runtime/runtime.h"

enum {
	SNAPSHOT_PAGE = 4096,
	SNAPSHOT_PAGE_LIMIT = 512
};

/* The pages that a thread's snapshots have needed. */
typedef VECTOR(uint64_t) page_list;

struct snapshot {
	const struct runtime_process *process;
	struct map slots; /* a page's address -> 1 + its place in `bytes` */
	page_list pages;  /* by place */
	uint64_t used[SNAPSHOT_PAGE_LIMIT / 64];
	struct buffer bytes;
};

void snapshot_take(struct snapshot *snapshot, const struct runtime_process *process,
		   const page_list *pages);
/* An aligned word, from a page that is read now if it was not before. 0 if that fails. */
uint64_t snapshot_word(struct snapshot *snapshot, uint64_t address);
/* Replaces `pages` with those that words have been asked of. */
void snapshot_list_used(const struct snapshot *snapshot, page_list *pages);
void snapshot_release(struct snapshot *snapshot);

static inline uint8_t snapshot_byte(struct snapshot *snapshot, uint64_t address)
{
	return (uint8_t)(snapshot_word(snapshot, address & ~UINT64_C(7)) >> address % 8 * 8);
}
