/* The code of CPython's interpreter loop. */
#pragma once

#include "runtime/runtime.h"

#define PYTHON_INTERPRETER "_PyEval_EvalFrameDefault"

/* Addresses are the image's own. The first part is the function; the compiler has split off the
 * rest. */
struct python_interpreter {
	struct {
		uint64_t start, size;
	} parts[8];
	size_t count;
};

MUST_CHECK bool python_interpreter_find(const struct runtime_process *process,
					struct python_interpreter *interpreter);

static inline bool python_interpreter_holds(const struct python_interpreter *interpreter,
					    uint64_t address)
{
	for (size_t i = 0; i < interpreter->count; i++)
		if (address - interpreter->parts[i].start < interpreter->parts[i].size)
			return true;
	return false;
}
