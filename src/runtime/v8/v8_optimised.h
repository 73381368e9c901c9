/* Where in the source an instruction of optimised code stands. */
#pragma once

#include "runtime/v8/v8_code.h"

enum {
	V8_INLINING_LIMIT = 64
};

struct v8_inlining {
	struct v8_position call;
	uint32_t function; /* its index among the literals, or UINT32_MAX for the code's own */
};

struct v8_position v8_optimised_position(const struct v8_code *code, uint32_t offset);
MUST_CHECK bool v8_optimised_inlining(const struct v8_code *code, int32_t number,
				      struct v8_inlining *found);
