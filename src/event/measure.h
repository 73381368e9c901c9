/* The scale and unit of an event's count, from the files beside its alias in sysfs. */
#pragma once

#include "base/error.h"

/* All zeros is a plain count. */
struct measure {
	double scale; /* the value of one count, in the unit; 0 if sysfs gives none */
	char unit[32];
	bool is_per_package; /* all the CPUs of a package read the same counter */
	bool is_snapshot;    /* the count is a gauge, and does not accumulate */
};

/* `folder` is the PMU's. */
MUST_CHECK struct ringtap_error *measure_read(struct measure *measure, const char *folder,
					      const char *alias);
bool measure_equals(const struct measure *a, const struct measure *b);
/* Whether a file among a PMU's events describes another, as energy-pkg.unit does. */
bool measure_is_file(const char *name);
