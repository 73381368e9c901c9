/* One compilation unit: which calls were inlined where, and the source line of each address. */
#pragma once

#include <elfutils/libdw.h>

#include "base/intern.h"
#include "symbol/dwarf_split.h"
#include "symbol/inlines.h"
#include "symbol/ranges.h"

/* A function, or a call that was inlined into another scope. */
struct dwarf_scope {
	Dwarf_Die entry;
	uint32_t caller; /* NO_RANGE for a function */
};

/* The scopes within one entry, which are decoded on first need. */
struct dwarf_body {
	struct ranges ranges;
	bool is_decoded;
};

/* Set `entry` and leave the rest zero. */
struct dwarf_unit {
	Dwarf_Die entry;
	Dwarf_Die contents; /* the same, or with split DWARF its counterpart in the .dwo file */
	struct dwarf_split split;
	bool is_in_use; /* so it stays in the lane that `entry` is of */
	VECTOR(struct dwarf_scope) scopes;
	bool has_functions;
	struct ranges functions;	  /* that lie in no other; nor, in C++, in a class */
	VECTOR(struct dwarf_body) bodies; /* of those, by the number of their scope */
	struct dwarf_body whole;	  /* for the addresses that none of them holds */
};

/* dwarf_ranges() for an entry of the unit's contents. For a unit's own entry, `unit` is NULL. */
ptrdiff_t dwarf_unit_ranges(const struct dwarf_unit *unit, Dwarf_Die *entry, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
/* Adds the code of such an entry. This and the next four return false if memory ran out. */
MUST_CHECK bool dwarf_add_ranges(const struct dwarf_unit *unit, Dwarf_Die *entry, uint32_t owner,
				 struct ranges *ranges);
/* The innermost scope at an address, or NO_RANGE. It may add to `scopes`. */
MUST_CHECK bool dwarf_unit_find_scope(struct dwarf_unit *unit, struct dwarf_file *file,
				      uint64_t address, uint32_t *scope);
/* Where the code at an address was written. The file's name is kept in `texts`. */
MUST_CHECK bool dwarf_unit_line(struct dwarf_unit *unit, uint64_t address,
				struct intern_table *texts, struct source_line *line);
/* Where an inlined call was written. */
MUST_CHECK bool dwarf_unit_call_line(struct dwarf_unit *unit, struct dwarf_scope *call,
				     struct intern_table *texts, struct source_line *line);
/* Where a function was declared. */
MUST_CHECK bool dwarf_declaration_line(struct dwarf_unit *within, Dwarf_Die *function,
				       struct intern_table *texts, struct source_line *line);
/* The innermost of the scopes that have been decoded, or NO_RANGE. */
uint32_t dwarf_unit_scope_at(const struct dwarf_unit *unit, uint64_t address);
void dwarf_unit_release(struct dwarf_unit *unit);
