/* The functions that were stripped from a binary's symbol table. */
#pragma once

#include "binary/search.h"
#include "symbol/table.h"

/*
 * Adds them to the sorted `table` from a debug file or from MiniDebugInfo, if either can be had.
 * A function that is there already keeps its name. If memory ran out, it returns false or sets
 * the shortage.
 */
MUST_CHECK bool debug_symbols_load(const struct search *search, struct image *image,
				   struct symbol_table *table);
