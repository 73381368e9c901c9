/* Telling which frames of a stack are JavaScript's. */
#pragma once

#include "runtime/v8/v8_cache.h"

void v8_stack_describe(struct v8_cache *cache, struct runtime_stack *stack);
