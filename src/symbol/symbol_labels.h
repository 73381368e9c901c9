/* What the symbols of one binary say of their functions. One thread uses it. */
#pragma once

#include "binary/binary.h"
#include "symbol/identity.h"
#include "symbol/table.h"

struct symbol_label {
	const char *text; /* the demangled symbol, which in C shows a clone's suffix */
	struct description function;
	const struct ringtap_function
		*identity; /* for places without DWARF; NULL until it is needed */
};

/* Set the first four members, and leave the rest zero. */
struct symbol_labels {
	struct intern_table *texts;
	const struct binary *binary;
	bool is_go;
	bool is_generated; /* its code was made at run time */

	struct map by_start;
	struct map first_starts; /* a hash of a symbol -> where it was first seen, + 1 */
	struct arena memory;
};

/* A function without a name is labelled with its place. NULL if memory ran out. */
struct symbol_label *symbol_labels_find(struct symbol_labels *labels,
					const struct function *function, bool in_kernel);
void symbol_labels_release(struct symbol_labels *labels);
