/* JavaScript, as V8 runs it in Node. Its frames lie on the native stack, and have frame records. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type v8_runtime;
