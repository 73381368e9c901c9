/*
 * A kprobe that copies each path as the kernel takes it from a program, for kernels whose
 * tracepoints hold only pointers. Unlike a kprobe that is opened by its PMU, it has fields, and so
 * must be defined in tracefs. It costs nothing while no event is open on it.
 */
#pragma once

#include "base/base.h"

#define PATH_PROBE "ringtap:path"

/*
 * Defines it if the kernel allows, and sets `*file` for path_probe_remove(). Returns false if
 * memory ran out.
 */
MUST_CHECK bool path_probe_define(char **file);
/* Frees `file`, which may be NULL. The kernel keeps a probe that another session is using. */
void path_probe_remove(char *file);
