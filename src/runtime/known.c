#include "runtime/known.h"

#include "runtime/v8/v8_runtime.h"

const struct runtime_type *const known_runtimes[] = {
	&v8_runtime,
	NULL,
};
