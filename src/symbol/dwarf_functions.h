/* Describing the function of a DWARF scope, so that all its copies get one identity. */
#pragma once

#include "symbol/aliases.h"
#include "symbol/dwarf_names.h"
#include "symbol/dwarf_unit.h"
#include "symbol/identity.h"

/* Set the first four members, and leave the rest zero. */
struct dwarf_functions {
	struct intern_table *texts;
	const struct search *search;
	struct image *image;
	int64_t built; /* when the binary was written, in seconds since 1970 */

	struct dwarf_names names;
	bool has_aliases; /* the next two are loaded on first need */
	struct symbol_table symbols;
	struct aliases aliases;
	struct map known; /* where a declaration lies -> its description */
	struct arena memory;
};

/* NULL if memory ran out. The description lasts as long as `functions`. */
const struct description *dwarf_functions_describe(struct dwarf_functions *functions,
						   struct dwarf_unit *unit, uint32_t scope);
/*
 * With line tables alone, a function into which nothing was inlined has no entry. In C its file
 * sets it apart all the same. This gives a description without a name, or NULL through `result`.
 */
MUST_CHECK bool dwarf_functions_describe_code(struct dwarf_functions *functions,
					      struct dwarf_unit *unit, uint64_t address,
					      const struct description **result);
void dwarf_functions_release(struct dwarf_functions *functions);
