#pragma once

#include "runtime/python/python_state.h"

/*
 * The PyThreadState that is among the locals of the interpreter, or 0. Threads' ids would not do:
 * old versions do not note them, and a container has its own.
 */
uint64_t python_find_thread(struct heap *heap, const struct locals *locals, uint64_t frame);
