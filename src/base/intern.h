/*
 * Interning: equal byte strings share one copy and one number, counted from 0 in order of
 * insertion. Copies never move, are 8-aligned and end in a NUL. All zeros is an empty table.
 */
#pragma once

#include <stdarg.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interned {
	const void *bytes;
	size_t size;
};

struct intern_table {
	VECTOR(struct interned) entries; /* by number */
	struct map numbers;		 /* a hash of the bytes -> number + 1 */
	struct arena copies;
};

uint64_t hash_bytes(const void *start, size_t size);

/* Returns false if memory ran out. A struct must have no uninitialised padding. */
MUST_CHECK bool intern(struct intern_table *table, const void *bytes, size_t size,
		       uint32_t *number);
/* The table's copy of the text, or NULL if memory ran out. */
const char *intern_text(struct intern_table *table, const char *text);
/* The same, of a text that is formatted as by vprintf(). */
__attribute__((format(printf, 2, 0))) const char *
intern_vformat(struct intern_table *table, const char *format, va_list arguments);
void intern_release(struct intern_table *table);

static inline const void *intern_at(const struct intern_table *table, uint32_t number)
{
	return table->entries.items[number].bytes;
}
