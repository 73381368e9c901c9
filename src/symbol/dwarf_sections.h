/* The DWARF sections that naming needs, unpacked in memory. All zeros is closed. */
#pragma once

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

enum {
	SECTION_NAME_SIZE = 32,
	/* Zeros follow each section, because libdw reads on if the last string has no end. */
	SECTION_PADDING = 16
};

void dwarf_section_name(enum dwarf_section kind, bool is_split, char name[SECTION_NAME_SIZE]);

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
