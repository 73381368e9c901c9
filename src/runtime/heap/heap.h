/*
 * The part that is alike for all interpreters whose frames lie in the heap. Those have changed by
 * the time that they can be read. So the frame that each native call of the interpreter was running
 * is taken from the sample (heap_loop.h), and only its callers from readings (heap_paths.h).
 */
#pragma once

#include "runtime/heap/heap_state.h"

/* The two halves of heap_describe(), for a runtime that puts frames of its own before these. */
void heap_find_calls(struct heap *heap, const struct walk *walk);
void heap_describe_calls(struct heap *heap, struct runtime_stack *stack);
/* For struct runtime_type. */
void heap_describe(struct runtime_process *process, struct runtime_stack *stack);
void heap_release(struct heap *heap);
