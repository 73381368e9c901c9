/*
 * Finding what was stripped from a binary. A file is used only if its build id matches, or failing
 * one, the checksum in the binary's debuglink. Each function returns a reference, or NULL.
 * If memory ran out, the shortage is set.
 */
#pragma once

#include "binary/search.h"

/* The file with a section such as ".symtab" or ".debug_info": `image`, or else its debug file. */
struct image *debug_file_find(const struct search *search, struct image *image,
			      const char *section);
/* The file of DWARF that dwz has moved out of `debug`, which knows it by a path and a build id. */
struct image *debug_file_find_shared(const struct search *search, const struct image *debug,
				     const char *path, const struct build_id *id);
/* MiniDebugInfo: a symbol table that is packed inside the binary. */
struct image *debug_file_unpack(const struct image *image);
