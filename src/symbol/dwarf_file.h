/* A binary's DWARF, found and read into memory. It holds no descriptor. All zeros is closed. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/search.h"
#include "symbol/dwarf_sections.h"

struct dwarf_file {
	struct shortage *shortage; /* set by these functions if memory runs out */
	Dwarf *dwarf;
	struct dwarf_sections sections;
	char *path; /* where it really lies, or NULL */
	/* What dwz has moved into a file that several binaries share. */
	Dwarf *shared_dwarf;
	struct dwarf_sections shared_sections;
};

/* False if there is no DWARF, or only a part of it. Close the file in either case. */
bool dwarf_file_open(struct dwarf_file *file, const struct search *search, struct image *image);
/* Whether libdw may be left to look for the split counterpart of a skeleton unit. */
bool dwarf_file_may_open_split(const struct dwarf_file *file, Dwarf_Die *skeleton);
void dwarf_file_close(struct dwarf_file *file);
