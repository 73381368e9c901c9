/* CRuby. Each native call of its interpreter gives way to the methods and blocks that it runs. */
#pragma once

#include "runtime/heap/heap_state.h"

extern const struct runtime_type ruby_runtime;
extern const struct heap_type ruby_heap;
