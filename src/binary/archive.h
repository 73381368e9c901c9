/*
 * Members: ELF files that lie inside another file, uncompressed and at a page boundary, so that a
 * loader can map them from there. The other file is their archive, whatever its format.
 *
 * A member's path is ARCHIVE!0xOFFSET/NAME. Its image is a copy in memory, which has the archive's
 * inode and time of change. These functions do not take over `fd`.
 */
#pragma once

#include "binary/search.h"

/* The member that has code in that part of the archive at `path`, or NULL. */
struct image *archive_find_member(int fd, const char *path, uint64_t offset, uint64_t size,
				  struct shortage *shortage);
/* NULL if `path` is not that of a member that is there. */
struct image *archive_open_member(const struct search *search, const char *path);
