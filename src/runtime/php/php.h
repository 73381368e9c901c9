/* PHP. Each native call of its interpreter gives way to the functions that it runs. */
#pragma once

#include "runtime/heap/heap_state.h"

extern const struct runtime_type php_runtime;
extern const struct heap_type php_heap;
