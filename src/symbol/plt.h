/* The stubs through which a binary calls other binaries, named `function@plt`. x86-64 and arm64. */
#pragma once

#include "binary/image.h"
#include "symbol/table.h"

/* Whether an offset in the file lies in a section of stubs. */
bool plt_holds(const struct image *image, uint64_t place);
/*
 * Fills and sorts `stubs`, with demangled names. `functions` are the image's own, after which the
 * stubs of its indirect functions are named. Returns false if memory ran out.
 */
MUST_CHECK bool plt_load(const struct image *image, const struct symbol_table *functions,
			 struct symbol_table *stubs);
/* Adds the slots that code may call through, by their addresses and not demangled. */
MUST_CHECK bool plt_load_slots(const struct image *image, const struct symbol_table *functions,
			       struct symbol_table *slots);
