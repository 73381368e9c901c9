/* The runtimes that we know. */
#pragma once

#include "runtime/runtime.h"

/* It ends in a NULL, and has at most 32 others. */
extern const struct runtime_type *const known_runtimes[];
