/*
 * Whose DWARF a recorder reads for the frames that it stores. The choice goes by sizes, before any
 * is read, so that a binary has all its frames stored or none.
 */
#pragma once

#include "symbol/locations.h"

struct dwarf_budget {
	uint64_t duration;     /* of the file, in nanoseconds */
	uint32_t trusted_user; /* besides root and the recorder's own */
};

/* Makes the indexes of the chosen binaries keys of `chosen`. Returns false if memory ran out. */
MUST_CHECK bool dwarf_budget_choose(const struct dwarf_budget *budget, struct binary_store *store,
				    const struct locations *sampled, struct map *chosen);
