/* Finds tracefs, and says what keeps this user from tracepoints: tracefs, privilege, or both. */
#pragma once

#include "base/error.h"

/* Finds a readable tracefs, or uses `given` unless that is NULL. The caller frees `*root`. */
MUST_CHECK struct ringtap_error *tracefs_find(const char *given, char **root);
/* Whether that tracefs has a system of tracepoints with exactly this name. */
bool tracefs_has_system(const char *given, const char *system);
/* Its top folders can be open to a user while what they hold is not. */
MUST_CHECK struct ringtap_error *tracefs_check_contents(const char *root);
ERROR_MAKER struct ringtap_error *tracefs_unreadable(const char *root);
/* Gives an error unless this process may record every tracepoint. */
MUST_CHECK struct ringtap_error *tracefs_check_privilege(void);
