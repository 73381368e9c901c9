/*
 * Most calls are over before a reading could confirm them. A *glimpse* catches those: one copy of
 * the top of a thread's frames, between two looks at where they end.
 */
#pragma once

#include "runtime/python/python_state.h"

void python_observe(struct heap *heap, const struct walk *walk, unsigned count);
