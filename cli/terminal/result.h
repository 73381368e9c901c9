/*
 * Writes a command's result to a file or stdout. A function that returns false has printed an
 * error.
 */
#pragma once

#include <ringtap/profile.h>

#include "cli.h"

/* NULL, "-" and links to it, such as /dev/stdout and /dev/fd/1, all mean the standard output. */
bool names_standard_output(const char *path);
/* Whether writing to `path` would write to the file `other`. */
bool result_would_replace(const char *path, const char *other);

/* A failure leaves an earlier file intact. */
bool result_export(const char *path, struct ringtap_profile *profile,
		   struct ringtap_export_options *options);
