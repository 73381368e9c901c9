/* The kernel's tracepoints, as tracefs describes them. Nothing here mounts it or writes to it. */
#pragma once

#include "event/nearest.h"
#include "event/spec.h"
#include "event/tracefs.h"

struct tracepoint {
	const char *root;
	const char *system;
	const char *name;
	const char *full_name; /* SYSTEM:NAME */
};

typedef struct ringtap_error *tracepoint_visitor(void *context,
						 const struct tracepoint *tracepoint);

/*
 * Visits, in order, the tracepoints that match both globs, ignoring case. An error ends the walk.
 */
MUST_CHECK struct ringtap_error *tracepoints_visit(const char *root, const char *systems,
						   const char *names, tracepoint_visitor *visit,
						   void *context);

/* Adds a spec for each matching tracepoint. It is an error if none matches. */
MUST_CHECK struct ringtap_error *tracepoints_add(struct ringtap_events *events, const char *root,
						 const char *systems, const char *names);
/* The same for one whose name is exact. `*is_there` says whether the kernel has it. */
MUST_CHECK struct ringtap_error *tracepoint_add(struct ringtap_events *events, const char *name,
						bool *is_there);
/* Finds the system and format of a spec that has only its attr. */
MUST_CHECK struct ringtap_error *tracepoint_describe(struct event_spec *spec, const char *root);
MUST_CHECK struct ringtap_error *tracepoints_offer(const char *root, struct nearest *nearest);
