/* Opening one perf_event descriptor, and saying why the kernel refused. */
#pragma once

#include "event/spec.h"

/* What one descriptor watches. */
struct scope {
	int task; /* a thread, a cgroup's descriptor, 0 for this thread or -1 for all */
	int cpu;  /* or -1 for all */
	bool is_cgroup;
};

/* The system call. Returns a descriptor that closes on exec, or -1 with errno. */
int event_open(const struct perf_event_attr *given, struct scope scope, int group_fd);

/*
 * The same for an event. With `may_settle`, it gives up what this kernel, this machine or this
 * user cannot have, and no more, and changes the spec to match. A failure leaves the spec alone.
 * ENXIO means that the event is not for that CPU.
 */
int event_open_spec(struct event_spec *spec, struct scope scope, int group_fd, bool may_settle);
/* An idle event on this thread, which takes the least privilege that any event does. */
int event_open_harmless(void);

/* The cause and the cure of such a failure. `spec` is NULL for an event of ringtap's own. */
ERROR_MAKER struct ringtap_error *event_explain(int cause, const struct event_spec *spec,
						struct scope scope);

int kernel_paranoia(void);
uint64_t kernel_rate_limit(void);
/* Whether this process has the CAP_* capability. */
bool has_capability(int capability);
