/* Waits for the global interpreter lock. */
#pragma once

#include "runtime/python/python_state.h"

/* The index of the runtime's frame that has asked the C library to wait for the lock, or 0. */
uint32_t python_find_wait_for_gil(const struct runtime_process *process,
				  const struct python *python, const struct walk *walk);
