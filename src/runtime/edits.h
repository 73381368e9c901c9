/* A walk's frames as a runtime rewrites them, from the innermost out. */
#pragma once

#include "format/overflow.h"
#include "unwind/walk.h"

struct runtime_edits {
	uint32_t copied; /* of the walk's frames */
	uint32_t count;
	uint32_t walked; /* as in struct runtime_stack, but of the new frames */
	uint32_t old_walked;
	bool has_overflowed;
	uint64_t addresses[CHAIN_LIMIT];
	uint64_t stack_pointers[CHAIN_LIMIT];
	uint64_t frame_pointers[CHAIN_LIMIT];
};

void edits_begin(struct runtime_edits *edits, uint32_t walked);
/* See runtime_replace(). Returns false if one of the addresses is 0, which is left out. */
bool edits_replace(struct runtime_edits *edits, const struct walk *walk, uint32_t index,
		   const uint64_t *addresses, size_t count);
/* Makes them the walk's, if there are any. Returns how many of its frames now count as walked. */
uint32_t edits_apply(struct runtime_edits *edits, struct walk *walk);
