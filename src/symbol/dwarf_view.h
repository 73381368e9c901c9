/*
 * libdw's view of some DWARF sections. It sees nothing else of a file, so it follows no link by
 * itself. One thread at a time uses a view, but views may share sections. All zeros is closed.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/dwarf_sections.h"

struct dwarf_view {
	Dwarf *dwarf;
	Elf *elf;
	struct dwarf_shell *shell;
};

/* The sections must outlive the view. False if libdw refuses them. Close it in either case. */
bool dwarf_view_open(struct dwarf_view *view, const struct dwarf_parts *parts, bool is_split,
		     struct shortage *shortage);
void dwarf_view_close(struct dwarf_view *view);

/*
 * Call this before reading an entry of a unit that has not been fetched, other than its first.
 * False if the unit cannot be had.
 */
bool dwarf_fetch_unit(const Dwarf_Die *entry);
/* Makes sure of a unit's first entry, which is nearly always there already. */
bool dwarf_fetch_head(Dwarf_Die *unit);
/* The files that a unit's entries refer to, or NULL. errno is then ENOMEM if memory ran out. */
Dwarf_Files *dwarf_unit_files(Dwarf_Die *unit);
