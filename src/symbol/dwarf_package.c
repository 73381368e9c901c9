#include "symbol/dwarf_package.h"

enum {
	GNU_VERSION = 2,
	STANDARD_VERSION = 5,
	/* What a column holds. The last means another section in GNU's version. */
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8
};

/* SECTION_COUNT for one that naming does not need. */
static enum dwarf_section section_of(uint32_t column, bool is_standard)
{
	switch (column) {
	case COLUMN_INFO:
		return SECTION_INFO;
	case COLUMN_ABBREV:
		return SECTION_ABBREV;
	case COLUMN_STR_OFFSETS:
		return SECTION_STR_OFFSETS;
	case COLUMN_RNGLISTS:
		return is_standard ? SECTION_RNGLISTS : SECTION_COUNT;
	default:
		return SECTION_COUNT;
	}
}

static struct cursor from_item(struct cursor table, uint64_t index, size_t size)
{
	cursor_array(&table, index, size);
	return table;
}

/* The unit's row, counted from 1, or 0. The table is open-addressed, with a step from the id. */
static uint32_t find_row(struct cursor ids, struct cursor rows, uint32_t slots, uint64_t id)
{
	const uint64_t step = (id >> 32) | 1;

	for (uint64_t tries = 0; tries < slots; tries++) {
		const uint64_t slot = (id + tries * step) & (slots - 1);
		struct cursor found = from_item(ids, slot, 8), number = from_item(rows, slot, 4);
		const uint32_t row = cursor_u32(&number);

		if (!row || cursor_u64(&found) == id)
			return row;
	}
	return 0;
}

bool dwarf_package_narrow(struct dwarf_parts *parts, uint64_t id)
{
	struct cursor index = parts->of[SECTION_CU_INDEX], start = index;
	const bool is_standard = cursor_u16(&start) == STANDARD_VERSION;
	const bool is_gnu = cursor_u32(&index) == GNU_VERSION;
	const uint32_t columns = cursor_u32(&index), units = cursor_u32(&index);
	const uint32_t slots = cursor_u32(&index);
	const struct cursor ids = cursor_slice(&index, 8 * (uint64_t)slots);
	const struct cursor rows = cursor_slice(&index, 4 * (uint64_t)slots);
	const size_t row_size = 4 * (size_t)columns;
	struct cursor kinds = cursor_slice(&index, row_size);
	const uint32_t row = find_row(ids, rows, slots, id);

	if ((!is_standard && !is_gnu) || index.failed || !row || row > units)
		return false;
	struct cursor offsets = from_item(index, row - 1, row_size);
	struct cursor sizes = from_item(offsets, units, row_size);

	while (cursor_left(&kinds)) {
		const enum dwarf_section kind = section_of(cursor_u32(&kinds), is_standard);
		const uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);

		if (kind == SECTION_COUNT)
			continue;
		cursor_bytes(&parts->of[kind], offset);
		parts->of[kind] = cursor_slice(&parts->of[kind], size);
		if (parts->of[kind].failed)
			return false;
	}
	return !sizes.failed;
}
