/*
 * The DWARF sections that naming needs, unpacked in memory, and libdw's view of them. libdw sees
 * nothing else of a file, so it follows no link by itself. All zeros is closed.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "symbol/dwarf_shelf.h"

enum dwarf_section {
	SECTION_INFO,
	SECTION_TYPES,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_CU_INDEX,
	SECTION_COUNT
};

struct dwarf_sections {
	unsigned char *bytes[SECTION_COUNT];
	size_t sizes[SECTION_COUNT];
	struct dwarf_shelf *shelf; /* in place of SECTION_INFO, or NULL */
	bool swapped;
};

/* With `is_split`, those of a .dwo or .dwp file. A section that cannot be read is empty. */
void dwarf_sections_read(struct dwarf_sections *sections, const struct image *image, bool is_split);
void dwarf_sections_release(struct dwarf_sections *sections);

/* A stretch of each section. */
struct dwarf_parts {
	struct cursor of[SECTION_COUNT];
	struct dwarf_shelf *shelf;
};

struct dwarf_parts dwarf_sections_whole(const struct dwarf_sections *sections);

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
