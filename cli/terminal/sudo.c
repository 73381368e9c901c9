#include "terminal/sudo.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_id(const char *variable, uint32_t *id)
{
	const char *text = secure_getenv(variable) ?: "";
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	*id = (uint32_t)number;
	return isdigit((unsigned char)*text) && !*end && number < UINT32_MAX;
}

const struct ringtap_owner *sudo_owner(void)
{
	static struct ringtap_owner owner;

	if (geteuid() || !read_id("SUDO_UID", &owner.user) || !read_id("SUDO_GID", &owner.group))
		return NULL;
	return owner.user ? &owner : NULL;
}

const char *sudo_user(void)
{
	const struct ringtap_owner *owner = sudo_owner();
	static char text[32];

	if (!owner)
		return NULL;
	snprintf(text, sizeof(text), "%u:%u", owner->user, owner->group);
	return text;
}
