/* Names of functions from DWARF, spelled as their symbols would be. All zeros is ready for use. */
#pragma once

#include <elfutils/libdw.h>

#include "base/intern.h"

/* Deeper nesting than this is ignored, so that no file can use up the stack. */
enum {
	DWARF_DEPTH_LIMIT = 512
};

/* DWARF does not link an entry to its parent, so those of a unit are listed on first need. */
struct dwarf_owner {
	Dwarf_Die entry;
	uint32_t parent; /* its number + 1, or 0 */
};

struct dwarf_names {
	VECTOR(struct dwarf_owner) owners;
	struct map owner_numbers; /* where an entry lies -> its number + 1 */
	struct map listed_units;
};

/* The name of a function or an inlined call, kept in `texts`. NULL if memory ran out. */
const char *dwarf_names_find(struct dwarf_names *names, Dwarf_Die *function,
			     struct intern_table *texts);
void dwarf_names_release(struct dwarf_names *names);

/* The entry that stands where the source declared this one. */
Dwarf_Die dwarf_declaration_of(Dwarf_Die entry);
/* An attribute of the entry or of one on the way to its declaration. Or NULL. */
Dwarf_Attribute *dwarf_inherited(const Dwarf_Die *entry, unsigned name, Dwarf_Attribute *result);
/* A function's symbol, or NULL if its entry has none. */
const char *dwarf_linkage_name(Dwarf_Die *function);
bool dwarf_is_in_c(Dwarf_Die *unit);
/* Whether a function can be declared or defined within an entry that has this tag. */
bool dwarf_tag_holds_functions(int tag);
