#include "runtime/known.h"

#include "runtime/hotspot/hotspot.h"
#include "runtime/python/python.h"
#include "runtime/v8/v8_runtime.h"

const struct runtime_type *const known_runtimes[] = {
	&python_runtime,
	&hotspot_runtime,
	&v8_runtime,
	NULL,
};
