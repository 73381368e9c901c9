/*
 * The base of a stack that no table marks, such as a fiber's or that of a thread of musl. Whoever
 * made it has put junk where a return address belongs, or code that never returns. Either shows as
 * a frame without a way on, above which lies no caller.
 */
#pragma once

#include "unwind/walk.h"

/*
 * Whether a walk that ended so is whole. If its last frame is no call, that is then dropped. Junk
 * counts as a base with at most `strays` return addresses just above it.
 */
bool base_is_reached(struct rule_cache *cache, struct walk *walk, enum stack_end end,
		     unsigned strays);
