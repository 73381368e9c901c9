/* From the anchors of a sample to all of its Python frames. */
#pragma once

#include "runtime/python/python_state.h"

/* Fills in `output`, and the `first` and `count` of each call. */
void python_resolve_calls(const struct runtime_process *process, struct python *python,
			  struct runtime_stack *stack);
