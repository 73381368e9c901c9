/*
 * Finding what was stripped from a binary. A file is used only if its build id matches, or failing
 * one, the checksum in the link to it. Each function returns a reference, or NULL.
 * If memory ran out, the shortage is set.
 */
#pragma once

#include "binary/search.h"

/* The file with a section such as ".symtab" or ".debug_info": `image`, or else its debug file. */
struct image *debug_file_find(const struct search *search, struct image *image,
			      const char *section);
/* Whether dwz has moved some of this file's DWARF into a shared one. */
bool debug_file_is_partial(const struct image *debug);
/* That shared file. `debug` holds the DWARF of the binary `image`. */
struct image *debug_file_find_shared(const struct search *search, const struct image *image,
				     const struct image *debug);
/* MiniDebugInfo: a symbol table that is packed inside the binary. */
struct image *debug_file_unpack(const struct image *image);

/* Whether a file is the one that is wanted. */
typedef bool debug_file_test(struct image *file, void *context);

/* What a skeleton unit says of its .dwo file. Each part counts from the last, unless absolute. */
struct split_name {
	const char *beside; /* the real path of the file with the skeleton, or NULL */
	const char *folder;
	const char *name;
};

/* Offers the .dwp and .dwo files that may hold a unit of `image`, until `test` accepts one. */
bool debug_file_find_split(const struct search *search, const struct image *image,
			   const struct split_name *split, debug_file_test *test, void *context);

/*
 * These offer, unchecked, what lies under the search's root in the places of a binary's debug file,
 * of a shared file, and of a .dwp file.
 */
void debug_file_list(const struct search *search, const struct image *image, debug_file_test *test,
		     void *context);
void debug_file_list_shared(const struct search *search, const struct image *debug,
			    debug_file_test *test, void *context);
void debug_file_list_packages(const struct search *search, const struct image *image,
			      debug_file_test *test, void *context);
