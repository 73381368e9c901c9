#include "target/user.h"

#include <ctype.h>
#include <grp.h>
#include <stdio.h>

/* A group's entry lists all its members. */
#define GROUP_STRINGS (1 << 20)

static bool parse_id(const char *text, uint32_t *id)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	*id = (uint32_t)number;
	return isdigit((unsigned char)*text) && !*end && number < UINT32_MAX;
}

struct ringtap_error *user_find(struct user *user, const char *name)
{
	struct passwd *found = NULL;
	uid_t number;

	if (!parse_id(name, &number))
		getpwnam_r(name, &user->entry, user->strings, sizeof(user->strings), &found);
	else if (getpwuid_r(number, &user->entry, user->strings, sizeof(user->strings), &found) ||
		 !found)
		*(found = &user->entry) = (struct passwd){ .pw_uid = number };
	if (found)
		return NULL;
	return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND, "there is no user '%s'", name),
			    "give a name from getent passwd, or a number");
}

static bool find_group(const char *name, gid_t *id)
{
	AUTO_FREE char *strings = malloc(GROUP_STRINGS);
	struct group entry, *found = NULL;

	if (parse_id(name, id))
		return true;
	if (strings && !getgrnam_r(name, &entry, strings, GROUP_STRINGS, &found) && found)
		*id = found->gr_gid;
	return found;
}

static bool gather_groups(struct user *user)
{
	const struct passwd *entry = &user->entry;
	int count = 1;

	if (!entry->pw_name)
		return vector_push(&user->groups, entry->pw_gid);
	/* A list that is too short is answered with the length that it needs. */
	while (vector_extend(&user->groups, (size_t)count)) {
		if (getgrouplist(entry->pw_name, entry->pw_gid, user->groups.items, &count) >= 0) {
			user->groups.count = (size_t)count;
			return true;
		}
		if ((size_t)count <= user->groups.count)
			break;
	}
	return false;
}

/* Ours, except for the variables that say whose it is. */
static bool gather_environment(struct user *user)
{
	const struct passwd *entry = &user->entry;
	static const char *const names[] = { "HOME=", "USER=", "LOGNAME=", "SHELL=" };
	const char *values[] = { entry->pw_dir, entry->pw_name, entry->pw_name, entry->pw_shell };

	for (size_t i = 0; entry->pw_name && i < COUNT_OF(names); i++) {
		char *variable;

		if (asprintf(&variable, "%s%s", names[i], values[i]) < 0 ||
		    !vector_push(&user->environment, user->variables[i] = variable))
			return false;
	}
	for (char **variable = environ; variable && *variable; variable++) {
		bool is_replaced = false;

		for (size_t i = 0; i < COUNT_OF(names); i++)
			is_replaced |= starts_with(*variable, names[i]);
		if (!is_replaced && !vector_push(&user->environment, *variable))
			return false;
	}
	return vector_push(&user->environment, NULL);
}

struct ringtap_error *user_prepare(struct user *user, const char *name)
{
	const char *colon = strchrnul(name, ':');
	AUTO_FREE char *own_name = strndup(name, (size_t)(colon - name));
	struct ringtap_error *error = own_name ? user_find(user, own_name) : error_no_memory();

	if (error)
		return error;
	if (*colon ? !find_group(colon + 1, &user->entry.pw_gid) : !user->entry.pw_name)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the group of '%s' is not known", name),
			"give a name from getent group, or a number, as in %s:100", own_name);
	if (geteuid() && user->entry.pw_uid != geteuid())
		return error_advise(error_new(RINGTAP_ERROR_PERMISSION,
					      "only root may run a command as '%s'", name),
				    "use sudo, or run it as yourself");
	return gather_groups(user) && gather_environment(user) ? NULL : error_no_memory();
}

bool user_become(const struct user *user)
{
	uid_t uid = user->entry.pw_uid;
	gid_t gid = user->entry.pw_gid;

	return (geteuid() || !setgroups(user->groups.count, user->groups.items)) &&
	       !setresgid(gid, gid, gid) && !setresuid(uid, uid, uid);
}

void user_release(struct user *user)
{
	for (size_t i = 0; i < COUNT_OF(user->variables); i++)
		free(user->variables[i]);
	vector_release(&user->groups);
	vector_release(&user->environment);
}
