/*
 * The kernel's copy of a stack stops at a page that the thread has never touched, as a large frame
 * may hold. Reading such a page from outside makes the kernel map its one page of zeros there. That
 * costs the thread no memory, and later copies go past it.
 */
#pragma once

#include "unwind/walk.h"

/* For a walk of a living thread whose window is shorter than the `wanted` bytes. */
void holes_fill(struct rule_cache *cache, const struct walk *walk, uint64_t wanted);
