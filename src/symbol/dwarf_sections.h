/* An ELF handle that is made ready for libdw to read quickly. All zeros is closed. */
#pragma once

#include "binary/image.h"

struct dwarf_sections {
	Elf *elf;
	VECTOR(void *) unpacked; /* the contents that stand in for compressed sections */
};

/*
 * Hides the sections that naming does not need, and unpacks the others. Only our copy in memory
 * changes. False if the image cannot be read.
 */
bool dwarf_sections_open(struct dwarf_sections *sections, const struct image *image);
void dwarf_sections_close(struct dwarf_sections *sections);
