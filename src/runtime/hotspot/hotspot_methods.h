/* Java's methods: their names, files and lines. */
#pragma once

#include "runtime/hotspot/hotspot_jvm.h"

struct hotspot_method;

/* NULL if no method lies there. It lasts until the next call. */
struct hotspot_method *hotspot_method_at(struct hotspot_jvm *jvm, uint64_t address);
/* The index of the bytecode at an address, or -1 if that is none of the method's. */
int32_t hotspot_method_index(const struct hotspot_method *method, uint64_t address);
/* The frame for a bytecode of the method, which has no line if `index` is -1; or 0. */
uint64_t hotspot_method_frame(struct hotspot_jvm *jvm, struct hotspot_method *method, int32_t index,
			      bool is_compiled);
void hotspot_methods_forget(struct hotspot_jvm *jvm);
