#include "symbol/go_names.h"

bool go_names_load(const struct go_table *go, const struct image *image, struct symbol_table *table)
{
	/* Only a function and its wrapper share a name. Many must not multiply a long one. */
	size_t room = 2 * cursor_left(&go->names);
	struct go_function function;

	for (uint64_t i = 0, place; i < go->count; i++) {
		if (!go_table_function(go, i, &function) ||
		    !image_offset_of(image, function.entry, &place))
			continue;
		const size_t length = strlen(function.name);

		if (length >= room)
			break;
		room -= length + 1;
		if (length && !symbol_table_add(table, place, function.end - function.entry,
						function.name, length))
			return false;
	}
	if (go->count)
		symbol_table_sort(table);
	return true;
}
