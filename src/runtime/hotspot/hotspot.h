/* Java on HotSpot. Its frames lie on the native stack, and only their descriptions are read. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type hotspot_runtime;

/* Attaches by the addresses of the JVM's tables of fields, types and integer constants. */
enum attachment hotspot_attach(struct runtime_process *process, const uint64_t tables[3]);
