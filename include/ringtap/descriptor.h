/* Single perf_event descriptors, for programs that fill in an attr and read rings themselves. */
#ifndef RINGTAP_DESCRIPTOR_H
#define RINGTAP_DESCRIPTOR_H

#include <linux/perf_event.h>
#include <ringtap/error.h>

/*
 * Opens just what the attr asks for, and explains a refusal. `tid` and `cpu` are as for
 * perf_event_open(2), and a size of 0 means PERF_ATTR_SIZE_VER0. The descriptor is the caller's,
 * and closes on exec.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_descriptor_open(const struct perf_event_attr *attr, int32_t tid, int32_t cpu, int *fd);

/* The `config` that stands for a tracepoint of the running kernel, such as sched:sched_switch. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_tracepoint_id(const char *system, const char *name, uint64_t *id);

#endif
