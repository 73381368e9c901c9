#include "runtime/known.h"

const struct runtime_type *const known_runtimes[] = {
	NULL,
};
