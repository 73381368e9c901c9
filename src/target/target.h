/* What a session watches, and opening its events there. */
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

/* An idle event on a CPU. Its clock stops if the CPU goes away. */
struct witness {
	int fd;
	uint64_t time_enabled;
};

/* For so many ticks after events are enabled or disabled, that is done again: see attach.c. */
enum {
	SWITCH_REPEATS = 3
};

struct target {
	enum target_kind kind;
	id_list ids;	      /* pids, tids, or descriptors of cgroups */
	bool has_descendants; /* those of its processes belong to it too */
	uid_t user;
	cpu_set cpus;
	bool is_on_some_cpus;

	struct map attached; /* the threads that have descriptors of their own */
	struct map closed;   /* and those that refused them */
	size_t ended; /* so many of the sideband's descriptors, from the first, have hung up */
	/* A thread that started while we attached may have inherited events as well as its own. */
	bool may_count_twice;
	unsigned switches_owed;
	id_list adopted;   /* the threads that were attached to after they gained privileges */
	bool has_reopened; /* some events were opened late, and have ids that no file lists */
	VECTOR(struct witness) witnesses; /* by station */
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

/* attach.c */
MUST_CHECK struct ringtap_error *attach_events(struct ringtap_session *session);
/* Opens the events again for a process that the kernel has detached, and for what it has started.
 */
MUST_CHECK struct ringtap_error *attach_again(struct ringtap_session *session, int32_t pid,
					      id_list *family);
/* Once events are enabled, reaches the threads that were starting at that moment. */
MUST_CHECK struct ringtap_error *attach_confirm_start(struct ringtap_session *session);
/* Notices threads that have ended, and CPUs that have come back. For every tick. */
MUST_CHECK struct ringtap_error *attach_check(struct ringtap_session *session);
