/*
 * Going on past a function that has switched stacks, as Go's do to allocate memory or to call C.
 * Its frame pointer leads to its callers, on a stack of which the sample holds nothing.
 */
#pragma once

#include "unwind/walk.h"

/*
 * For a frame of Go that has no record, so that the frame pointer skips its caller: finds that
 * caller. `inner` is the frame that it has called, or 0, and `next` where the frame pointer leads.
 */
MUST_CHECK bool switch_find_skipped(struct rule_cache *cache, const struct walk *walk,
				    uint64_t inner, uint64_t address, uint64_t next,
				    uint64_t *skipped);
/*
 * Walks on from a switch in `window`, which must hold its frame record. Returns the new end, which
 * is STACK_END_BAD_FRAME if the record is not that of a call of the switch.
 */
enum stack_end switch_cross(struct rule_cache *cache, struct walk *walk, struct window window);
