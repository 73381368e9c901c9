/* Loops in compiled code. A loop's safepoint lies in the method that has the loop. */
#pragma once

#include "runtime/runtime.h"

/* Whether a safepoint is polled at `point`, and one round of a loop passes both it and `pc`. */
bool hotspot_loop_has(const struct runtime_process *process, uint64_t point, uint64_t pc);
