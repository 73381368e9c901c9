/* The function names of one binary, from wherever this machine keeps them. One thread uses it. */
#pragma once

#include "base/map.h"
#include "binary/binary.h"
#include "symbol/jit.h"
#include "symbol/table.h"

struct names {
	struct binary_store *store;
	struct binary *binary;
	const struct jit_set *jit; /* that made the places of an anonymous binary */
	struct image *image;
	struct symbol_table table;
	struct map sound_starts; /* of unnamed functions, found while the file was intact */
	struct symbol_table stubs;
	bool has_stubs;
	struct symbol_table data;
	bool has_data;
	unsigned loads;
	uint64_t shift; /* from a kernel address as it was recorded to where that code is now */
};

/*
 * Gets ready for `place`, and for the other places that are the keys of `expected`. Only the kernel
 * needs those. It is cheap to call again. Returns false if memory ran out.
 */
MUST_CHECK bool names_prepare(struct names *names, const struct map *expected, uint64_t place);
/*
 * If the first says so, the second does the slow part of names_prepare() ahead of need. It may run
 * on another thread, and returns false if memory ran out.
 */
bool names_are_due(struct names *names);
MUST_CHECK bool names_load(struct names *names);
/* With `or_bounds`, one without a name will do. Its name is valid until the next call of these. */
MUST_CHECK bool names_find(struct names *names, uint64_t place, bool or_bounds,
			   struct function *function);
/* `*name` becomes that of a variable, or of what a slot of the offset table leads to; or NULL. */
MUST_CHECK bool names_find_data(struct names *names, uint64_t address, const char **name);
/* A place as people know it: an offset in a file, or an address. */
uint64_t names_offset(const struct names *names, uint64_t place);
void names_release(struct names *names);
