/* The frames that a place in V8's code stands for. */
#pragma once

#include "runtime/v8/v8_cache.h"

/* Addresses for runtime_replace(). They last until the next call. */
struct v8_frames {
	const uint64_t *addresses;
	size_t count;
};

/* One frame of 0 if they cannot be had. The code may be NULL. */
struct v8_frames v8_frames_of_bytecode(struct v8_cache *cache, struct v8_code *code,
				       int32_t offset);
/* Not for a stub. */
struct v8_frames v8_frames_of_machine_code(struct v8_cache *cache, struct v8_code *code,
					   uint64_t address, struct v8_sighting sighting);
