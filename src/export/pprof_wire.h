/*
 * Writes protocol buffers. A message is a buffer; a nested one is built separately and then moved
 * in.
 */
#pragma once

#include "base/buffer.h"

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

/* Zero is every field's default, so it is not written. */
static inline void wire_number(struct buffer *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_add_uleb(message, field << 3 | WIRE_VARINT);
	buffer_add_uleb(message, value);
}

/* Moves text, a message or packed numbers into a field, and leaves `part` empty. */
static inline void wire_move(struct buffer *message, unsigned field, struct buffer *part)
{
	buffer_add_uleb(message, field << 3 | WIRE_BYTES);
	buffer_add_uleb(message, part->size);
	if (part->size)
		buffer_add(message, part->bytes, part->size);
	message->failed |= part->failed;
	part->size = 0;
}
