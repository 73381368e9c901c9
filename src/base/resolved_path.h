/*
 * Resolves a path one component at a time, so that each symbolic link can be checked. The result is
 * a descriptor of the last folder, which later changes to the path cannot redirect.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/base.h"

enum links {
	/* Links that no other user can have planted: see resolved_path_is_trusted(). */
	LINKS_TRUSTED,
	LINKS_ALL,
	LINKS_NONE
};

struct resolved_path {
	int folder; /* an O_PATH descriptor of the last folder */
	int found;  /* an O_PATH descriptor of the file, or -1 if it does not exist */
	struct stat status;
	char name[NAME_MAX + 1];
	char path[PATH_MAX]; /* as given, unless its last component was a link */
	bool is_descriptor;  /* like /dev/stdout, so the file need not be in `folder` */
};

#define RESOLVED_PATH_NONE                                                                         \
	{                                                                                          \
		.folder = -1, .found = -1                                                          \
	}

/*
 * The folder `root`, unless it is NULL, stands for / and is where relative paths start. The last
 * component need not exist. A failure sets errno and leaves `resolved` where the walk stopped: for
 * EPERM, at the link that was refused. Release it even after a failure.
 */
MUST_CHECK bool path_resolve(struct resolved_path *resolved, const char *root, const char *path,
			     enum links links);
void resolved_path_release(struct resolved_path *resolved);
/* Opens the file that has the name now, without following a link or blocking. Or returns -1. */
int resolved_path_open_to_lock(const struct resolved_path *resolved);

/*
 * Whether the file belongs to root or the current user. Ordinary users share folders by choice, so
 * they also trust other users' files, except in a sticky folder, where anybody can create one.
 */
bool resolved_path_is_trusted(const struct resolved_path *resolved);

static inline bool is_same_file(const struct stat *first, const struct stat *second)
{
	return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}
