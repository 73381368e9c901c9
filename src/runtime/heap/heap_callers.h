/* Puts together the frames of each native call of the interpreter, from its anchor outwards. */
#pragma once

#include "runtime/heap/heap_state.h"

/* Fills in `output`, and each call's part of it. Returns whether none lacks a frame. */
bool heap_resolve_calls(struct heap *heap, struct runtime_stack *stack);
