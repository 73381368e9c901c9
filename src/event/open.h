/* Opens one perf_event descriptor, and explains why the kernel refused. */
#pragma once

#include "event/spec.h"

/* What one descriptor watches. */
struct scope {
	int task; /* a thread, a cgroup's descriptor, 0 for this thread or -1 for all */
	int cpu;  /* or -1 for all */
	bool is_cgroup;
};

/* Calls perf_event_open(). Returns a close-on-exec descriptor, or -1 with errno. */
int event_open(const struct perf_event_attr *given, struct scope scope, int group_fd);

/*
 * The same for a spec. With `may_settle`, it drops as few features as this kernel, machine and user
 * require, and updates the spec to match. A failure leaves the spec unchanged. ENXIO means that the
 * event does not apply to that CPU.
 */
int event_open_spec(struct event_spec *spec, struct scope scope, int group_fd, bool may_settle);
/* Opens an idle event on this thread, which needs the least privilege of any event. */
int event_open_harmless(void);

/* The error, with advice, for a failure to open. `spec` is NULL for ringtap's internal events. */
ERROR_MAKER struct ringtap_error *event_explain(int cause, const struct event_spec *spec,
						struct scope scope);

/* The highest kernel.perf_event_paranoid at which an ordinary user can open it on a thread. */
int event_paranoia_needed(const struct event_spec *spec);
/* Whether this process is exempt from that setting. */
bool has_perf_privilege(void);
int kernel_paranoia(void);
uint64_t kernel_rate_limit(void);
/* Whether this process has the CAP_* capability. */
bool has_capability(int capability);
