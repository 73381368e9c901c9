/*
 * Paths in /proc. It may belong to another pid namespace than ours, as after `unshare -pf`, and
 * then knows each thread by another id than the system calls do.
 */
#pragma once

#include "base/base.h"

/* The id by which /proc knows one of our namespace's threads, or 0 if it does not. */
int32_t procfs_id(int32_t tid);
/* Whether we number threads as tracepoints' fields do, which is as the first namespace does. */
bool procfs_in_first_namespace(void);
/* Whether /proc numbers threads as we do. */
bool procfs_is_ours(void);
/*
 * The id, at the depth of our namespace, of the thread that /proc calls `id`; or 0. The thread may
 * be in a namespace beside ours.
 */
int32_t procfs_our_id(int32_t id);

/* The text of /proc/TID/NAME, to be freed; or NULL, with errno set. */
char *procfs_text(int32_t tid, const char *name);

enum {
	PROCFS_HEAD_SIZE = 1024
};

/* The start of that text, or "". It allocates nothing. Returns `head`. */
char *procfs_head(int32_t tid, const char *name, char head[PROCFS_HEAD_SIZE]);
/* Opens that file for reading, or returns -1. */
int procfs_open(int32_t tid, const char *name);
/* What follows "NAME:" in the text of a status file, or "". */
const char *procfs_field(const char *status, const char *name);
