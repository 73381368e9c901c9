/*
 * Which of a binary's symbols are Ada's. GNAT spells Shop.Count as shop__count, which C could too,
 * so the symbol table must show that there is an Ada unit called Shop. All zeros is ready for use.
 */
#pragma once

#include "base/map.h"

struct ada_units {
	struct map roots; /* hashes of the first names of units */
};

/* Whether a table with these strings may have any. */
bool ada_is_present(const char *strings, size_t size);
/* Takes in the name of a source file or of a variable. Returns false if memory ran out. */
MUST_CHECK bool ada_units_note(struct ada_units *units, const char *name, bool is_file);
/* Whether a function's symbol needs ADA_MARK. `file` is that of a private function, or NULL. */
bool ada_units_own(const struct ada_units *units, const char *symbol, const char *file);
void ada_units_release(struct ada_units *units);
