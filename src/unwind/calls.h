/*
 * Telling a chain of calls from one that only lies in memory, where a new call overwrote its end.
 */
#pragma once

#include "unwind/walk.h"

/* False if the code shows that the call at `call` cannot have led to the function at `within`. */
bool call_is_possible(struct rule_cache *cache, const struct walk *walk, uint64_t call,
		      uint64_t within);
/* Where the function that holds an address starts, if tables say so; otherwise the address. */
uint64_t call_function_of(struct rule_cache *cache, const struct walk *walk, uint64_t address);
/* False if `within` is in a closure of Go that another function than the one at `call` makes. */
bool call_may_have_passed(struct rule_cache *cache, const struct walk *walk, uint64_t call,
			  uint64_t within);
