/* Choosing system calls by a list such as "fsync,open*,%file": see ringtap_interval_options. */
#pragma once

#include "base/error.h"

/* An error if an item of the list stands for no call. */
MUST_CHECK struct ringtap_error *choice_check(const char *list);
/* A list that is NULL has every call. */
bool choice_has(const char *list, const char *call);
