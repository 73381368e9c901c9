/* Functions from the symbol tables of ELF files. */
#pragma once

#include "binary/image.h"
#include "symbol/aliases.h"

/*
 * Fills and sorts `table` with the functions of `image`, placed by their offsets in its file.
 * A damaged or stripped file gives fewer symbols. If memory ran out, it returns false or sets
 * the image's shortage.
 */
MUST_CHECK bool elf_symbols_load(struct image *image, struct symbol_table *table);
/* The same with the symbols of `source`, a separate debug file, placed by `image`'s segments. */
MUST_CHECK bool elf_symbols_load_from(const struct image *source, const struct image *image,
				      struct symbol_table *table);
/* The same, and fills the empty `aliases`, whose functions have their names in `table`. */
MUST_CHECK bool elf_symbols_load_with_aliases(const struct image *source, const struct image *image,
					      struct symbol_table *table, struct aliases *aliases);
