/*
 * A table of functions, sorted for look-up. Every source of names fills one of these. Places are
 * those of binary.h: offsets in a file, or else addresses. All zeros is an empty table.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

enum {
	UNIT_MAX = INT32_MAX
};

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* an offset into the table's names */
	/*
	 * Of a function that is private to a source file: that file's number from 1, and its name.
	 */
	uint32_t unit : 31;
	uint32_t lacks_size : 1; /* `size` is only the room up to the next symbol */
	uint32_t unit_name;
};

struct symbol_table {
	VECTOR(struct symbol) symbols;
	struct buffer names; /* as the binary spells them: not demangled */
	/* For each symbol, 1 + the index of the nearest one around its start. */
	uint32_t *enclosing;
};

/* Returns false if memory ran out. `name` need not end in a NUL. */
MUST_CHECK bool symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size,
				 const char *name, size_t name_length);
/* Makes the symbol that was added last private to a source file. False if memory ran out. */
MUST_CHECK bool symbol_table_set_unit(struct symbol_table *table, uint32_t unit, const char *name);
/*
 * Call this after the last addition and before the first look-up. Of symbols that start at one
 * place, only the first added is kept.
 */
void symbol_table_sort(struct symbol_table *table);
/* The innermost symbol that holds `place`, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t place);
/* Whether a symbol starts among the `size` places from `first`. */
bool symbol_table_starts_in(const struct symbol_table *table, uint64_t first, uint64_t size);
void symbol_table_release(struct symbol_table *table);

static inline const char *symbol_name(const struct symbol_table *table, const struct symbol *symbol)
{
	return (const char *)table->names.bytes + symbol->name;
}

/* A function, placed as in binary.h. Its texts are those of the table that it came from. */
struct function {
	uint64_t start;
	uint64_t size;
	const char *name; /* not demangled; "" if only its bounds are known */
	uint32_t unit;	  /* as in struct symbol; 0 if it is global or nothing is known */
	const char *unit_name;
};

static inline struct function symbol_function(const struct symbol_table *table,
					      const struct symbol *symbol)
{
	return (struct function){
		.start = symbol->start,
		.size = symbol->size,
		.name = symbol_name(table, symbol),
		.unit = symbol->unit,
		.unit_name =
			symbol->unit ? (const char *)table->names.bytes + symbol->unit_name : "",
	};
}
