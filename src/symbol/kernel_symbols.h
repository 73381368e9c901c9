/* Functions of the running kernel. */
#pragma once

#include "base/build_id.h"
#include "symbol/table.h"

struct build_id kernel_build_id(void);
/* The address of one of the kernel's first symbols, such as "_text"; 0 if it is hidden from us. */
uint64_t kernel_anchor_address(const char *anchor);

/*
 * Fills and sorts `table` with at least the functions that hold the `count` addresses, which come
 * in rising order. Where addresses are hidden it stays empty. Returns false if memory ran out.
 */
MUST_CHECK bool kernel_symbols_load(const uint64_t *addresses, size_t count,
				    struct symbol_table *table);
/* The same with every function, unless the cache has them: then it stays empty. */
MUST_CHECK bool kernel_symbols_load_uncached(struct symbol_table *table);
/* As the first, with `kallsyms` in place of /proc/kallsyms. */
MUST_CHECK bool kernel_symbols_load_from(int kallsyms, const uint64_t *addresses, size_t count,
					 struct symbol_table *table);
