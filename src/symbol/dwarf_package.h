/* The index of a .dwp file, in GNU's version 2 and in DWARF 5. */
#pragma once

#include "symbol/dwarf_sections.h"

/* Narrows a package's sections to those of the unit with that id. False if it has none. */
bool dwarf_package_narrow(struct dwarf_parts *parts, uint64_t id);
