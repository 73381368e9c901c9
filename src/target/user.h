/* Users by name or number, and becoming one. */
#pragma once

#include <pwd.h>

#include "base/error.h"
#include "base/vector.h"

struct user {
	struct passwd entry; /* of a number that has no entry, only `pw_uid` is set */
	char strings[4096];
	VECTOR(gid_t) groups;
	VECTOR(char *) environment;
	char *variables[4];
};

/* Start with zeros, and release it in any case. */
MUST_CHECK struct ringtap_error *user_find(struct user *user, const char *name);
/* The same for USER or USER:GID, and gathers all that it takes to become them. */
MUST_CHECK struct ringtap_error *user_prepare(struct user *user, const char *name);
/* For good. It is safe between fork() and exec(). False sets errno. */
MUST_CHECK bool user_become(const struct user *user);
void user_release(struct user *user);
