/* DWARF expressions, as far as unwind tables may use them. */
#pragma once

#include "unwind/row.h"

enum {
	EXPRESSION_OPERATION_LIMIT = 256,
	RED_ZONE_SIZE = 128
};

static inline enum step register_read(const struct registers *registers, uint64_t number,
				      uint64_t *value)
{
	if (number >= REGISTER_COUNT)
		return STEP_BAD_RULE;
	*value = registers->values[number];
	return registers->known >> number & 1 ? STEP_DONE : STEP_UNKNOWN_REGISTER;
}

/* Runs `code` on a stack that starts empty, or with `*first`. It always ends. */
enum step expression_evaluate(struct cursor code, const struct window *window,
			      const struct registers *registers, const uint64_t *first,
			      uint64_t *result);
