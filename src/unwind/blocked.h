/* Walking the stack of a thread that is blocked, without stopping it or waking it. */
#pragma once

#include "unwind/walk.h"

/* Leaves the walk empty if the thread cannot be looked into. Returns false if memory ran out. */
MUST_CHECK bool blocked_walk(struct rule_cache *cache, struct walk *walk, enum stack_end *end);
