#include "runtime/v8/v8_positions.h"

#include "base/cursor.h"

enum {
	WIDTHS = 3,
	/* The first operations widen the next: twice, four times, and both again for debuggers. */
	PREFIX_COUNT = 4
};

struct v8_position v8_position_unpack(uint64_t packed)
{
	const bool is_outside_scripts = packed & 1;

	return (struct v8_position){ is_outside_scripts ? -1
							: (int32_t)(packed >> 1 & 0x3fffffff) - 1,
				     (int32_t)(packed >> 31 & 0xffff) - 1 };
}

static uint64_t read_zigzag(struct cursor *cursor)
{
	const uint64_t value = cursor_uleb(cursor);

	return value >> 1 ^ -(value & 1);
}

struct v8_position v8_position_at(const struct buffer *table, int32_t offset)
{
	struct cursor cursor = cursor_over(table->bytes, table->size);
	uint64_t packed = 0;

	for (int64_t at = -1; cursor_left(&cursor);) {
		/* The sign of the step says whether a statement begins. */
		const int32_t step = (int32_t)read_zigzag(&cursor);

		at += step < 0 ? ~step : step;
		if (at > offset)
			break;
		packed += read_zigzag(&cursor);
	}
	return v8_position_unpack(cursor.failed ? 0 : packed);
}

int32_t v8_bytecode_offset_at(const struct buffer *table, const struct buffer *bytecode,
			      const struct buffer *sizes, uint32_t offset)
{
	struct cursor lengths = cursor_over(table->bytes, table->size);
	struct cursor operations = cursor_over(bytecode->bytes, bytecode->size);
	const size_t count = sizes->size / WIDTHS;
	int32_t found = -1;

	/* The table has the length of the prologue, and then of each operation's machine code. */
	for (uint64_t end = cursor_uleb(&lengths); end <= offset; end += cursor_uleb(&lengths)) {
		found = (int32_t)(bytecode->size - cursor_left(&operations));
		uint8_t operation = cursor_u8(&operations);
		const size_t width = operation < PREFIX_COUNT ? 1 + operation % 2 : 0;

		if (width)
			operation = cursor_u8(&operations);
		if (operation >= count || operations.failed || lengths.failed)
			return -1;
		cursor_bytes(&operations, sizes->bytes[width * count + operation] - UINT64_C(1));
	}
	return lengths.failed ? -1 : found;
}
