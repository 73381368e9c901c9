/* CPython. Each native call of its interpreter gives way to the Python frames that it runs. */
#pragma once

#include "runtime/heap/heap_state.h"

extern const struct runtime_type python_runtime;
extern const struct heap_type python_heap;
