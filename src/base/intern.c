#include "base/intern.h"

#include <stdio.h>

uint64_t hash_bytes(const void *start, size_t size)
{
	const unsigned char *bytes = start;
	uint64_t hash = size, tail = 0;

	for (; size >= 8; bytes += 8, size -= 8)
		hash = hash_u64(hash ^ load_u64(bytes));
	while (size--)
		tail = tail << 8 | *bytes++;
	return hash_u64(hash ^ tail);
}

/* If the bytes are absent, sets `*free_key` to the key under which to add them. */
static bool search(const struct intern_table *table, const void *bytes, size_t size,
		   uint32_t *number, uint64_t *free_key)
{
	uint64_t key = hash_bytes(bytes, size);

	/* A hash collision takes the next free key. */
	for (uintptr_t found; (found = map_number(&table->numbers, key)); key++) {
		const struct interned *entry = &table->entries.items[found - 1];

		if (entry->size == size && memcmp(entry->bytes, bytes, size) == 0) {
			*number = (uint32_t)(found - 1);
			return true;
		}
	}
	*free_key = key;
	return false;
}

bool intern(struct intern_table *table, const void *bytes, size_t size, uint32_t *number)
{
	uint64_t key;

	if (search(table, bytes, size, number, &key))
		return true;
	struct interned entry = { arena_copy(&table->copies, bytes, size), size };
	size_t count = table->entries.count;

	if (!entry.bytes || count == UINT32_MAX || !vector_reserve(&table->entries, count + 1) ||
	    !map_set_number(&table->numbers, key, count + 1))
		return false;
	table->entries.items[table->entries.count++] = entry;
	*number = (uint32_t)count;
	return true;
}

const char *intern_text(struct intern_table *table, const char *text)
{
	uint32_t number;

	return intern(table, text, strlen(text), &number) ? intern_at(table, number) : NULL;
}

const char *intern_vformat(struct intern_table *table, const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		return NULL;
	const char *copy = intern_text(table, text);

	free(text);
	return copy;
}

void intern_release(struct intern_table *table)
{
	vector_release(&table->entries);
	map_release(&table->numbers);
	arena_release(&table->copies);
}
