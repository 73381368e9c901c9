/*
 * A thread runs on while its frames are read. So they are copied twice, and only those count that
 * both copies have under the same callers.
 */
#pragma once

#include "runtime/python/python_state.h"

void python_read_frames(struct heap *heap, struct heap_thread *thread, heap_frames *frames);
