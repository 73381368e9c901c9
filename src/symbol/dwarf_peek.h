/* The little of DWARF that is read without libdw, which would read far more to get at it. */
#pragma once

#include "base/cursor.h"
#include "symbol/ranges.h"

/* The bytes of a line table of DWARF 5 before its first line. It fails for any other table. */
struct cursor dwarf_peek_line_heading(struct cursor lines, uint64_t offset);

/*
 * Adds the code that .debug_aranges lists next, if that is of the unit at `offset`, and moves on.
 * Ask about units in their order. Returns false if memory ran out.
 */
MUST_CHECK bool dwarf_peek_unit_ranges(struct cursor *aranges, uint64_t offset, uint32_t owner,
				       struct ranges *ranges);

/* Linkers leave the code that they discard at address 0 or 1, or wrap it around the top. */
static inline bool dwarf_range_is_code(uint64_t start, uint64_t end)
{
	return start > 1 && start < end;
}
