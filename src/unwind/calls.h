/* Telling a chain of calls from one that only lies in memory, where a new call overwrote its end.
 */
#pragma once

#include "unwind/walk.h"

/* False if the code shows that the call at `call` cannot have led to the function at `within`. */
bool call_is_possible(struct rule_cache *cache, const struct walk *walk, uint64_t call,
		      uint64_t within);
