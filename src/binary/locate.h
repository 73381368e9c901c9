/* Finding the file behind a binary. Each function returns an image of that very build, or NULL. */
#pragma once

#include "binary/binary.h"

/*
 * Through the process that maps it, so that containers, deleted files and memfds work. Sets
 * `*has_changed` if the only file that fits was written after it was mapped.
 */
struct image *locate_through_process(const struct mapped_file *mapped, struct shortage *shortage,
				     bool *has_changed);
/* In the same way, the member of an archive whose code the mapping holds: see archive.h. */
struct image *locate_member(const struct mapped_file *mapped, struct shortage *shortage);
/* A copy of the vDSO that the mapping holds, from its process's memory. */
struct image *locate_vdso_in_process(const struct mapped_file *mapped, struct shortage *shortage);
/* The stamp of the file that lies at a mapping's path now, or 0. It opens nothing. */
uint64_t locate_stamp(const struct mapped_file *mapped);
/* By its path, or else by its build id. Sets `*absence` if neither serves. */
struct image *locate_by_path(const struct binary *binary, const struct search *search,
			     enum absence *absence);
