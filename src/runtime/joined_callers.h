/*
 * Joining tells callers apart by their addresses, and an interpreter's frames all have the same. So
 * such a frame is joined only once many copies of the stack have had it above its callee, and never
 * after another has lain in that place.
 */
#pragma once

#include "runtime/runtime.h"

/* Starts as zeros. */
struct joined_callers {
	struct map places;  /* to a hash of the caller, whose low bits count the copies */
	uint64_t copied_at; /* the time of the newest copy */
	bool is_new_copy;
};

/* Call it once for each walk, before the next function. */
void joined_callers_begin(struct joined_callers *callers, const struct walk *walk);
/* Notes a joined frame, and returns whether it can be believed. */
bool joined_callers_confirm(struct joined_callers *callers, const struct runtime_process *process,
			    uint64_t sp, uint64_t callee, uint64_t caller);
void joined_callers_release(struct joined_callers *callers);
