/* Walking the stack of a thread that is blocked, without stopping it or waking it. */
#pragma once

#include "unwind/stack_copy.h"

/* Leaves the walk empty if the thread cannot be looked into. Returns false if memory ran out. */
MUST_CHECK bool blocked_walk(struct rule_cache *cache, struct walk *walk, struct stack_copy *copy,
			     enum stack_end *end);
