/* Reading the strings that a code object names itself by. */
#pragma once

#include "runtime/python/python_layout.h"

/* These replace `into`, and return false if the object cannot be what it should. */
MUST_CHECK bool python_read_text(const struct runtime_process *process,
				 const struct python_layout *layout, uint64_t object,
				 struct buffer *into); /* as UTF-8, with a NUL */
MUST_CHECK bool python_read_bytes(const struct runtime_process *process,
				  const struct python_layout *layout, uint64_t object,
				  struct buffer *into);
