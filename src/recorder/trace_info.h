/* The records that perf needs ahead of a hardware trace, to decode it. */
#pragma once

#include "base/buffer.h"

struct tap;

/* Appends them, or nothing if the session has no trace. */
void trace_info_encode(const struct tap *tap, struct buffer *records);
