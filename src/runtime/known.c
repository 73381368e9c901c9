#include "runtime/known.h"

#include "runtime/hotspot/hotspot.h"
#include "runtime/php/php.h"
#include "runtime/python/python.h"
#include "runtime/ruby/ruby.h"
#include "runtime/v8/v8_runtime.h"

const struct runtime_type *const known_runtimes[] = {
	&python_runtime, &hotspot_runtime, &v8_runtime, &ruby_runtime, &php_runtime, NULL,
};
