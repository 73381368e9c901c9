#include "symbol/ada_units.h"

#include <ctype.h>

#include "base/intern.h"

enum {
	NAME_LIMIT = 1024
};

bool ada_is_present(const char *strings, size_t size)
{
	return memmem(strings, size, "__gnat_", strlen("__gnat_")) ||
	       memmem(strings, size, ".adb", sizeof(".adb"));
}

static bool is_ada_file(const char *name)
{
	return ends_with(name, ".adb") || ends_with(name, ".ads");
}

/* The length of a name up to its first "__", or to whatever else no name in Ada's source has. */
static size_t root_length(const char *name)
{
	size_t length = 0;

	while (islower(name[length]) || isdigit(name[length]) ||
	       (name[length] == '_' && (islower(name[length + 1]) || isdigit(name[length + 1]))))
		length++;
	return length;
}

static bool is_short(const char *name)
{
	return strnlen(name, NAME_LIMIT) < NAME_LIMIT;
}

/* A unit has a flag UNIT_E for its elaboration, and checksums UNITS and UNITB of its two files. */
static bool is_variable_of_unit(const char *name)
{
	const char *ending = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");

	return ending > name && (strcmp(ending - 1, "_E") == 0 || strcmp(ending, "S") == 0 ||
				 strcmp(ending, "B") == 0);
}

bool ada_units_note(struct ada_units *units, const char *name, bool is_file)
{
	if (!is_short(name) || !(is_file ? is_ada_file(name) : is_variable_of_unit(name)))
		return true;
	const size_t length = root_length(name);

	/* The runtime's files are called a-textio.adb and the like, and the binder's b~main.adb. */
	if (is_file && length == 1 && name[1] != '.')
		return true;
	return !length || map_set_number(&units->roots, hash_bytes(name, length), 1);
}

bool ada_units_own(const struct ada_units *units, const char *symbol, const char *file)
{
	if (!is_short(symbol) || (file && !is_short(file)))
		return false;
	const bool is_unit = starts_with(symbol, "_ada_");
	const char *name = symbol + (is_unit ? strlen("_ada_") : 0);
	const size_t length = root_length(name);

	if (!length || (!is_unit && !starts_with(name + length, "__")))
		return false;
	/* Link-time optimisation leaves no file's name. */
	if (file && strchr(file, '.') && !ends_with(file, ".o"))
		return is_ada_file(file);
	return map_number(&units->roots, hash_bytes(name, length));
}

void ada_units_release(struct ada_units *units)
{
	map_release(&units->roots);
}
