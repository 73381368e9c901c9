/*
 * The several names of one function. A library calls it __libc_malloc in its source, and so in its
 * DWARF and its clones, and exports it as malloc. All zeros is an empty set.
 */
#pragma once

#include "base/map.h"
#include "symbol/sort.h"

struct alias {
	const char *name;
	enum symbol_binding binding;
	bool is_label;
	bool has_size;
	bool is_outdated; /* only programs that were linked with an older version use it */
};

/* Whether people know a function by the first name rather than by the second. */
bool alias_is_better(const struct alias *first, const struct alias *second);
/* The length of the prefix that glibc gives to a name for calls from within itself, or 0. */
size_t alias_hidden_prefix(const char *name);
/*
 * Whether a name is reserved for a library's inner workings. Other names that share an address may
 * be of different functions that a linker has merged.
 */
bool alias_is_internal(const char *name);

#define IN_ANY_UNIT UINT32_MAX

/* The functions that have internal names besides their chosen ones. */
struct aliases {
	VECTOR(struct symbol) functions;
	struct map numbers; /* a hash of an internal name and its unit -> 1 + an index */
};

/*
 * `unit` is the internal name's, and a hidden prefix is left out. Returns false if memory ran out.
 */
MUST_CHECK bool aliases_add(struct aliases *aliases, const char *internal, uint32_t unit,
			    const struct symbol *function);
/* `unit` may be IN_ANY_UNIT. NULL if no function has that internal name. */
const struct symbol *aliases_find(const struct aliases *aliases, const char *internal,
				  size_t length, uint32_t unit);
void aliases_release(struct aliases *aliases);
