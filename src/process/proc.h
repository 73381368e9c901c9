/* What /proc says of things that were there before we looked, told as sideband. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "format/sideband.h"

typedef VECTOR(int32_t) id_list;

/* These append. A process that is gone has no threads. They return false if memory ran out. */
MUST_CHECK bool proc_list_processes(id_list *pids);
MUST_CHECK bool proc_list_threads(int32_t pid, id_list *tids);
MUST_CHECK bool proc_list_children(int32_t pid, id_list *children);
/* The process that a thread belongs to, and its real user. False if there is no such thread. */
MUST_CHECK bool proc_identify(int32_t tid, int32_t *pid, uid_t *user);

/* Copies a thread's memory up to the first page that cannot be read. Returns the size, or 0. */
size_t proc_read_memory(int32_t tid, uint64_t address, void *bytes, size_t size);
/* The same more slowly, for pages that may be untouched. It stops at one of userfaultfd's. */
size_t proc_probe_memory(int32_t tid, uint64_t address, void *bytes, size_t size);
/* Where a blocked thread stands in its program. False if it runs, or that is not ours to see. */
MUST_CHECK bool proc_blocked_at(int32_t tid, uint64_t *pc, uint64_t *sp);
/* For how many nanoseconds a thread has run, as of the last tick; 0 if that is not known. */
uint64_t proc_thread_run_time(int32_t tid);
/* A thread's state as ps shows it, such as R or S; 0 if there is no such thread. */
char proc_thread_state(int32_t tid);

/* A process's threads and mappings, as of `time`. Returns false if `tell` did. */
MUST_CHECK bool proc_describe_process(int32_t pid, uint64_t time, sideband_fn *tell, void *context);
/* Only its mappings. */
MUST_CHECK bool proc_describe_mappings(int32_t pid, sideband_fn *tell, void *context);
/* The kernel's modules, unless their addresses are hidden. */
MUST_CHECK bool proc_describe_modules(sideband_fn *tell, void *context);
