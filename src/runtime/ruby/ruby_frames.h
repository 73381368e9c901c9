/* The control frames of a Ruby thread or fiber, whose state is its execution context. */
#pragma once

#include "runtime/ruby/ruby_state.h"

uint64_t ruby_find_thread(struct heap *heap, const struct locals *locals, uint64_t frame);
void ruby_read_frames(struct heap *heap, struct heap_thread *thread, heap_frames *frames);
