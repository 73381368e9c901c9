/* The values of an interpreter's two variables, in one of its native frames. */
#pragma once

#include "runtime/heap/heap_loop.h"

/*
 * Gives them as they will be at the next handler. Where the loop is about to load them anew, as in
 * a call or a return, it returns false and gives what now lies in their usual places. A word that
 * the sample does not hold is 0.
 */
bool heap_read_variables(const struct runtime_process *process, struct heap_loop *loop,
			 const struct locals *locals, uint64_t values[HEAP_VARIABLE_COUNT]);
/* Prepares `locals` for leaving a frame of the loop. */
void heap_restore_variables(const struct heap_loop *loop, struct locals *locals);
