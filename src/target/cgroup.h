/* Control groups, in whichever hierarchy has the perf_event controller. */
#pragma once

#include "base/error.h"
#include "process/proc.h"

/* `name` is below the hierarchy's root, or a whole path into it. */
MUST_CHECK struct ringtap_error *cgroup_open(const char *name, int *fd);
/* Whether `inner` is the same cgroup as `outer`, or lies below it. */
bool cgroup_contains(int outer, int inner);
/* Appends its processes, and those of the groups below it. Returns false if memory ran out. */
MUST_CHECK bool cgroup_list_processes(int fd, id_list *pids);
