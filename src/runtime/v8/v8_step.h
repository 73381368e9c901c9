/*
 * Steps out of V8's frames on x86-64. Optimised frames hold stale return addresses, and baseline
 * code has a builtin make its frame. Both mislead a walk that knows only the instructions.
 */
#pragma once

#include "runtime/v8/v8_cache.h"

/* As `step` of a runtime. */
bool v8_step(struct v8_cache *cache, const struct walk *walk, struct frame *frame);
