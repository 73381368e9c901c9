#include "symbol/dwarf_peek.h"

struct cursor dwarf_peek_line_heading(struct cursor lines, uint64_t offset)
{
	cursor_bytes(&lines, offset);
	struct cursor whole = lines, table = cursor_slice(&lines, cursor_u32(&lines));
	const uint16_t version = cursor_u16(&table);

	cursor_u16(&table); /* the sizes of addresses and segments */
	cursor_bytes(&table, cursor_u32(&table));
	if (table.failed || version != 5) {
		cursor_fail(&whole);
		return whole;
	}
	return cursor_slice(&whole, (uint64_t)(table.at - whole.at));
}

bool dwarf_peek_unit_ranges(struct cursor *aranges, uint64_t offset, uint32_t owner,
			    struct ranges *ranges)
{
	struct cursor rest = *aranges, set;
	uint64_t of_unit;
	uint16_t version;

	do {
		*aranges = rest;
		set = cursor_slice(&rest, cursor_u32(&rest));
		version = cursor_u16(&set);
		of_unit = cursor_u32(&set);
	} while (!set.failed && of_unit < offset);
	const uint8_t address_size = cursor_u8(&set), segment_size = cursor_u8(&set);

	cursor_u32(&set); /* padding */
	if (of_unit != offset || version != 2 || address_size != 8 || segment_size)
		return true;
	while (cursor_left(&set) >= 2 * sizeof(uint64_t)) {
		const uint64_t start = cursor_u64(&set), end = start + cursor_u64(&set);

		if (dwarf_range_is_code(start, end) && !ranges_add(ranges, start, end, owner))
			return false;
	}
	return true;
}
