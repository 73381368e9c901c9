/* The names of the precompiled methods in a .NET assembly, from its ReadyToRun tables. */
#pragma once

#include "binary/image.h"
#include "symbol/table.h"

/*
 * Fills and sorts an empty table. A method's symbol takes in its exception handlers. A function
 * whose name the image does not tell gets an empty one. Returns false if memory ran out.
 */
MUST_CHECK bool ready_to_run_load(const struct image *image, struct symbol_table *table);
