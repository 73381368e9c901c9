/*
 * Split DWARF: the part of a unit that lies in a .dwo or .dwp file. The binary has only a skeleton,
 * with the addresses and the lines. All zeros is closed.
 */
#pragma once

#include "symbol/dwarf_file.h"

struct dwarf_split {
	struct dwarf_view view;
	Dwarf_Die entry;
	Dwarf_Addr base; /* of its lists of ranges */
	struct cursor lists;
};

/* False, and closed, if the unit is no skeleton or its counterpart cannot be had. */
bool dwarf_split_open(struct dwarf_split *split, struct dwarf_file *file, Dwarf_Die *skeleton);
/* dwarf_ranges() for an entry of the split unit. */
ptrdiff_t dwarf_split_ranges(const struct dwarf_split *split, Dwarf_Die *entry, ptrdiff_t at,
			     Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
/* The .dwo file that a skeleton names, or NULL for any other unit. */
const char *dwarf_split_name(Dwarf_Die *unit);
void dwarf_split_close(struct dwarf_split *split);
