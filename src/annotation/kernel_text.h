#pragma once

#include "base/base.h"

/* Reads the running kernel's code as it is now, with what has been patched into it. */
MUST_CHECK bool kernel_text_read(uint64_t address, void *bytes, size_t size);
