#include "symbol/table.h"

#include "symbol/sort.h"

bool symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, const char *name,
		      size_t name_length)
{
	struct symbol symbol = {
		.start = start,
		.size = (uint32_t)MIN(size, UINT32_MAX),
		.name = (uint32_t)table->names.size,
	};

	if (!size)
		return true;
	if (table->names.size > UINT32_MAX)
		return false;
	char *copy = buffer_extend(&table->names, name_length + 1);

	if (!copy)
		return false;
	memcpy(copy, name, name_length);
	copy[name_length] = '\0';
	return vector_push(&table->symbols, symbol);
}

bool symbol_table_set_unit(struct symbol_table *table, uint32_t unit, const char *name)
{
	struct symbol *symbol = vector_last(&table->symbols);

	if (table->names.size > UINT32_MAX)
		return false;
	symbol->unit = unit & UNIT_MAX;
	symbol->unit_name = (uint32_t)table->names.size;
	buffer_add_string(&table->names, name);
	return !table->names.failed;
}

/*
 * The innermost symbol that holds `place` among the first `number`, none of which starts after
 * it. Numbers count from 1, and 0 is none. If there was no memory for the links, each is tried.
 */
static size_t innermost(const struct symbol_table *table, size_t number, uint64_t place)
{
	while (number) {
		const struct symbol *symbol = &table->symbols.items[number - 1];

		if (place - symbol->start < symbol->size)
			break;
		number = table->enclosing ? table->enclosing[number - 1] : number - 1;
	}
	return number;
}

void symbol_table_sort(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	size_t count = 1;

	if (!table->symbols.count)
		return;
	symbols_sort(symbols, table->symbols.count);
	for (size_t i = 1; i < table->symbols.count; i++)
		if (symbols[i].start != symbols[count - 1].start)
			symbols[count++] = symbols[i];
	table->symbols.count = count;

	free(table->enclosing);
	table->enclosing = calloc(count, sizeof(*table->enclosing));
	for (size_t i = 1; table->enclosing && i < count; i++)
		table->enclosing[i] = (uint32_t)innermost(table, i, symbols[i].start);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t place)
{
	const struct symbol *symbols = table->symbols.items;
	size_t last = 0;

	if (!table->symbols.count || symbols->start > place)
		return NULL;
	/* Without a branch, which no CPU could predict. */
	for (size_t half, count = table->symbols.count; (half = count / 2); count -= half)
		last += symbols[last + half].start <= place ? half : 0;
	size_t number = innermost(table, last + 1, place);

	return number ? &table->symbols.items[number - 1] : NULL;
}

bool symbol_table_starts_in(const struct symbol_table *table, uint64_t first, uint64_t size)
{
	size_t low = 0, high = table->symbols.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (table->symbols.items[middle].start < first)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->symbols.count && table->symbols.items[low].start - first < size;
}

void symbol_table_release(struct symbol_table *table)
{
	vector_release(&table->symbols);
	buffer_release(&table->names);
	free(take(table->enclosing));
}
