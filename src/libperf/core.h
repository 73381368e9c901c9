/* Translates ringtap's errors into libperf's messages and errno values. */
#pragma once

#include "base/error.h"

/* Passes the error to the program's print function, frees it, and sets errno to match. */
void report_failure(struct ringtap_error *error);
