/*
 * The exits of optimised code: calls of the deoptimiser, at its end. Each check jumps to an exit
 * of its own, and each call has one that replaces its return address when the code is discarded.
 */
#pragma once

#include "base/vector.h"
#include "runtime/v8/v8_heap.h"
#include "runtime/v8/v8_positions.h"

/* Offsets in the code. */
struct v8_anchor {
	uint32_t last; /* of the last byte of a call or a check */
	uint32_t exit;
};

struct v8_exits {
	uint32_t start;
	VECTOR(struct v8_anchor) anchors;
	struct buffer notes; /* Maglev's relocations, which begin with a note for each exit */
};

/* Reads the calls from the table of safepoints that lies at the end of the code. */
MUST_CHECK bool v8_exits_read_calls(struct v8_heap *heap, struct v8_exits *exits, uint64_t table,
				    bool is_maglev);
MUST_CHECK bool v8_exits_add_checks(struct v8_heap *heap, struct v8_exits *exits,
				    const struct buffer *instructions);
/* Where an exit leads to in the source. False if there is no note of it. */
MUST_CHECK bool v8_exits_position(const struct v8_exits *exits, uint32_t exit,
				  struct v8_position *position);
void v8_exits_release(struct v8_exits *exits);
