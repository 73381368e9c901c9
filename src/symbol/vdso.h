/* The vDSO is stripped, and a function that it exports can be a mere jump to a nameless body. */
#pragma once

#include "binary/image.h"
#include "symbol/table.h"

/*
 * Names each such body after the one function that jumps to it. `table` is sorted before and
 * after. Returns false if memory ran out.
 */
MUST_CHECK bool vdso_name_bodies(struct image *image, struct symbol_table *table);
