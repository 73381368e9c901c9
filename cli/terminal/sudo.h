/* The user behind sudo, who is given the files, and is offered the command. */
#pragma once

#include <ringtap/file.h>

/* NULL unless we are root on behalf of another user. */
const struct ringtap_owner *sudo_owner(void);
/* The same user as UID:GID, or NULL. */
const char *sudo_user(void);
