/* The frames of PHP's one thread, whose state is executor_globals. */
#pragma once

#include "runtime/php/php_state.h"

uint64_t php_find_thread(struct heap *heap, const struct locals *locals, uint64_t frame);
void php_read_frames(struct heap *heap, struct heap_thread *thread, heap_frames *frames);
