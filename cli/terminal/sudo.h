/*
 * The user who ran sudo. Output files are given to that user, who is also suggested for --as-user.
 */
#pragma once

#include <ringtap/file.h>

/* NULL unless we are root on behalf of another user. */
const struct ringtap_owner *sudo_owner(void);
/* The same user as UID:GID, or NULL. */
const char *sudo_user(void);
