/*
 * The methods that are inlined at a place in an nmethod. The compiler describes only debug points:
 * the ends of calls and safepoints, unless the JVM has -XX:+DebugNonSafepoints.
 */
#pragma once

#include "runtime/hotspot/hotspot_blobs.h"

enum {
	HOTSPOT_INLINE_LIMIT = 128
};

bool hotspot_has_point(const struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint64_t pc);

/* These give frames, innermost first, and return how many. That is 0 if a method has gone. */
/* Those of a return address or, if `is_exact`, those that the points around `pc` vouch for. */
uint32_t hotspot_scopes_at(struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint64_t pc,
			   bool is_exact, uint64_t frames[HOTSPOT_INLINE_LIMIT]);
/* Only the method that was compiled, with no line. */
uint32_t hotspot_scopes_root(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			     uint64_t *frames);
