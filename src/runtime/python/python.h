/*
 * CPython. Each native call of its interpreter gives way to the Python frames that it runs. The
 * innermost of those comes from the sample itself: see python_anchors.h. Its callers within that
 * call come from readings of the process: see python_paths.h.
 */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type python_runtime;
