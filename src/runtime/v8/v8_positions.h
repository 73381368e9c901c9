/* V8's tables from offsets in code to places in the source, or in bytecode. */
#pragma once

#include "base/buffer.h"

struct v8_position {
	int32_t offset;	  /* in the script, or -1 */
	int32_t inlining; /* the number of the inlined call that it lies in, or -1 */
};

struct v8_position v8_position_unpack(uint64_t packed);
/* The position that holds at an offset in bytecode or optimised code. */
struct v8_position v8_position_at(const struct buffer *table, int32_t offset);
/*
 * The offset of the bytecode that baseline code was made from, or -1. `sizes` has the size of each
 * operation, for each of the three widths of operands in turn.
 */
int32_t v8_bytecode_offset_at(const struct buffer *table, const struct buffer *bytecode,
			      const struct buffer *sizes, uint32_t offset);
