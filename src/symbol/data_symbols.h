#pragma once

#include "binary/image.h"
#include "symbol/table.h"

/* Adds an image's variables to a table, by their addresses. Returns false if memory ran out. */
MUST_CHECK bool data_symbols_load(const struct image *image, struct symbol_table *table);
