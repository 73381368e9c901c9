/* Functions, from the SharedFunctionInfo that all their closures point to. */
#pragma once

#include "runtime/v8/v8_scripts.h"

struct v8_function {
	const struct v8_script *script;
	uint32_t first_line;
	char name[];
};

/* The caller frees the result, which lasts as long as `scripts`. NULL if it cannot be read. */
struct v8_function *v8_function_read(struct v8_heap *heap, struct map *scripts, uint64_t shared);
/* The address of its frame at a position in its script, which is -1 if unknown. 0 for NULL. */
uint64_t v8_function_frame(const struct v8_heap *heap, const struct v8_function *function,
			   int32_t position, bool is_compiled);
