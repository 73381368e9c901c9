#include "runtime/python/python_lines.h"

/* 3.9: pairs of a step through the bytecode, and of the change of line that follows it. */
static uint32_t by_steps(struct cursor table, uint32_t line, uint64_t offset)
{
	for (uint64_t at = 0; cursor_left(&table) && (at += cursor_u8(&table)) <= offset;)
		line = (uint32_t)((int64_t)line + (int8_t)cursor_u8(&table));
	return line;
}

/* 3.10: pairs of a length, and of the change of line for that stretch. -128 means no line. */
static uint32_t by_stretches(struct cursor table, uint32_t line, uint64_t offset)
{
	for (uint64_t end = 0; cursor_left(&table);) {
		end += cursor_u8(&table);
		const int change = (cursor_u8(&table) ^ 0x80) - 0x80;

		line += change == INT8_MIN ? 0 : (uint32_t)change;
		if (end > offset)
			return change == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits at a time, lowest first. The lowest of all is the sign. */
static uint32_t read_change(struct cursor *table)
{
	uint32_t value = 0;
	uint8_t byte = 64;

	for (unsigned shift = 0; byte & 64 && shift < 32; shift += 6) {
		byte = cursor_u8(table);
		value |= (uint32_t)(byte & 63) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Later: entries whose first byte alone has its top bit, and then a form and a length. */
static uint32_t by_entries(struct cursor table, uint32_t line, uint64_t offset)
{
	enum {
		FIRST_SMALL_CHANGE = 10,
		FIRST_ANY_CHANGE = 13,
		NO_LINE = 15
	};

	for (uint64_t end = 0; cursor_left(&table);) {
		const unsigned first = cursor_u8(&table), form = first >> 3 & 15;

		if (first < 128)
			continue;
		end += 2 * ((first & 7) + UINT64_C(1));
		if (form >= FIRST_SMALL_CHANGE && form != NO_LINE)
			line += form < FIRST_ANY_CHANGE ? form - FIRST_SMALL_CHANGE
							: read_change(&table);
		if (end > offset)
			return form == NO_LINE ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(int version, struct cursor table, uint32_t first_line, uint64_t offset)
{
	return (version < 10	? by_steps
		: version == 10 ? by_stretches
				: by_entries)(table, first_line, offset);
}
