/* Names of functions from Go's own table. */
#pragma once

#include "binary/go_table.h"
#include "symbol/table.h"

/* Adds every function to `table`, placed by `image`, and sorts it. False if memory ran out. */
MUST_CHECK bool go_names_load(const struct go_table *go, const struct image *image,
			      struct symbol_table *table);
