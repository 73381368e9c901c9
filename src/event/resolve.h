/* Resolves an event's name and terms to specs, using the machine's PMUs and tracepoints. */
#pragma once

#include "event/pmu.h"

/* The roots of sysfs and tracefs. NULL stands for those of the running kernel. */
struct event_roots {
	const char *sysfs;
	const char *tracefs;
};

struct resolver {
	struct ringtap_events *events; /* receives the specs, which stay there after an error */
	const char *tracefs;
	pmu_list pmus;
};

/* Whether it names a generic event, a time or a PMU's alias. */
bool resolver_knows(const struct resolver *resolver, const char *name);
bool resolver_has_pmu(const struct resolver *resolver, const char *name);
/*
 * Adds the specs for NAME or NAME/TERMS/, where the name is an event's or a PMU's. `terms` is NULL
 * without slashes. A spec gets a name only from the term `name`.
 */
MUST_CHECK struct ringtap_error *resolve_name(struct resolver *resolver, const char *name,
					      const char *terms);
/* The same for a name in libpfm4's syntax. */
MUST_CHECK struct ringtap_error *resolve_vendor_name(struct resolver *resolver, const char *name,
						     const char *terms);
