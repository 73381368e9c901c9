/* What a session or a set of counters watches: a command, processes, threads, a user, cgroups or
 * CPUs. */
#pragma once

#include <ringtap/session.h>

#include "base/map.h"
#include "event/cpu_set.h"
#include "process/proc.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_CGROUPS,
	TARGET_CPUS
};

struct target {
	enum target_kind kind;
	id_list ids;	      /* pids, tids, or descriptors of cgroups */
	bool has_descendants; /* those of its processes belong to it too */
	uid_t user;
	cpu_set cpus;
	bool is_on_some_cpus;
};

static inline bool target_is_tasks(const struct target *target)
{
	return target->kind != TARGET_CGROUPS && target->kind != TARGET_CPUS;
}

MUST_CHECK struct ringtap_error *target_parse(struct target *target,
					      const struct ringtap_session_options *options);
/* Appends the threads that it has now. Returns false if memory ran out. */
MUST_CHECK bool target_list_threads(const struct target *target, id_list *tids);
/* Appends the processes that it has now. */
MUST_CHECK bool target_list_processes(const struct target *target, id_list *pids);
/* Appends a process and all its descendants, less this process and its own. */
MUST_CHECK bool target_list_family(int32_t pid, id_list *pids);
/* Whether a thread belongs to it without having been named, so that it may be closed to us. */
bool target_includes_unasked(const struct target *target, int32_t tid);
void target_release(struct target *target);
