/*
 * Before 3.11 each Python function has a native call of the interpreter to itself, which keeps the
 * code object in a local variable from start to end. Which one that is is learnt for each build.
 */
#pragma once

#include "runtime/python/python_state.h"

struct heap_anchor python_find_anchor(struct heap *heap, const struct locals *locals,
				      const struct heap_call *call);
