/* Steps from a frame in the code cache to its caller. */
#pragma once

#include "runtime/hotspot/hotspot_jvm.h"

/* As `step` in struct runtime_type. */
bool hotspot_step(struct hotspot_jvm *jvm, const struct walk *walk, struct frame *frame);
