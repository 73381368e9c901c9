#include "symbol/aliases.h"

#include <ctype.h>

#include "base/intern.h"

enum {
	NAME_LIMIT = 256 /* no more of a name is looked at */
};

size_t alias_hidden_prefix(const char *name)
{
	return starts_with(name, "__GI_") && name[strlen("__GI_")] ? strlen("__GI_") : 0;
}

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R") ||
	       (starts_with(name, "_D") && isdigit(name[2]));
}

bool alias_is_internal(const char *name)
{
	return *name == '_' && !is_mangled(name) && strnlen(name, NAME_LIMIT) < NAME_LIMIT;
}

static int count_underscores(const char *name)
{
	int count = 0;

	while (count < NAME_LIMIT && name[count] == '_')
		count++;
	return count;
}

/* C libraries give these to the code of a better known function, whose name is longer. */
static bool is_second_name(const char *name)
{
	return starts_with(name, "thrd_") || starts_with(name, "tss_") ||
	       strcmp(name, "pthread_spin_init") == 0;
}

bool alias_is_better(const struct alias *first, const struct alias *second)
{
	/* A public name is often weak, so that a program may define it too: write and __write. */
	const int merits[] = {
		second->is_label - first->is_label,
		(first->binding != BINDING_LOCAL) - (second->binding != BINDING_LOCAL),
		!alias_hidden_prefix(first->name) - !alias_hidden_prefix(second->name),
		count_underscores(second->name) - count_underscores(first->name),
		second->is_outdated - first->is_outdated,
		is_second_name(second->name) - is_second_name(first->name),
		(int)first->binding - (int)second->binding,
		first->has_size - second->has_size,
	};

	for (size_t i = 0; i < COUNT_OF(merits); i++)
		if (merits[i])
			return merits[i] > 0;
	if (is_mangled(first->name) || is_mangled(second->name))
		return false;
	/* open, and not open64. Every table of a binary must come to the same choice. */
	const int longer =
		COMPARE(strnlen(first->name, NAME_LIMIT), strnlen(second->name, NAME_LIMIT));

	return (longer ?: strncmp(first->name, second->name, NAME_LIMIT)) < 0;
}

static uint64_t key_of(const char *name, size_t length, uint32_t unit)
{
	return hash_bytes(name, length) + unit;
}

bool aliases_add(struct aliases *aliases, const char *internal, uint32_t unit,
		 const struct symbol *function)
{
	internal += alias_hidden_prefix(internal);
	const size_t length = strlen(internal), number = aliases->functions.count + 1;

	return vector_push(&aliases->functions, *function) &&
	       map_set_number(&aliases->numbers, key_of(internal, length, unit), number) &&
	       map_set_number(&aliases->numbers, key_of(internal, length, IN_ANY_UNIT), number);
}

const struct symbol *aliases_find(const struct aliases *aliases, const char *internal,
				  size_t length, uint32_t unit)
{
	const uintptr_t number = map_number(&aliases->numbers, key_of(internal, length, unit));

	return number ? &aliases->functions.items[number - 1] : NULL;
}

void aliases_release(struct aliases *aliases)
{
	vector_release(&aliases->functions);
	map_release(&aliases->numbers);
}
