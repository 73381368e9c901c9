/*
 * Resolving a path one name at a time, so that each link on the way is ours to judge. The result is
 * a descriptor of the last folder, which stays the same folder whatever becomes of the path.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/base.h"

enum links {
	LINKS_TRUSTED, /* those that no other user can have planted: see resolved_path_is_trusted()
			*/
	LINKS_ALL,
	LINKS_NONE
};

struct resolved_path {
	int folder; /* O_PATH, as is the next */
	int found;  /* what has the name, or -1 if nothing has */
	struct stat status;
	char name[NAME_MAX + 1];
	char path[PATH_MAX]; /* as given, unless its last name was a link */
	bool is_descriptor;  /* as /dev/stdout is: what was found need not be in the folder */
};

#define RESOLVED_PATH_NONE                                                                         \
	{                                                                                          \
		.folder = -1, .found = -1                                                          \
	}

/*
 * The folder `root` stands for /, and relative paths start there too; NULL is as usual. The last
 * name need not exist. After a failure, which sets errno, the place is where the walk stopped: for
 * EPERM, a link that was refused. It is to be released in any case.
 */
MUST_CHECK bool path_resolve(struct resolved_path *resolved, const char *root, const char *path,
			     enum links links);
void resolved_path_release(struct resolved_path *resolved);
/* Opens whatever has the name now, without following it or waiting for it. Or returns -1. */
int resolved_path_open_to_lock(const struct resolved_path *resolved);

/*
 * Whether what was found is root's or ours. Ordinary users share folders by choice, so they take
 * what others own too, except in a sticky folder, where anybody can put anything.
 */
bool resolved_path_is_trusted(const struct resolved_path *resolved);

static inline bool is_same_file(const struct stat *first, const struct stat *second)
{
	return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}
