/* The scale and unit of an event's count, from the files beside its alias in sysfs. */
#pragma once

#include "base/error.h"

/* All zeros is a plain count. */
struct count_unit {
	double scale; /* the value of one count, in the unit; 0 if sysfs gives none */
	char unit[32];
	bool is_per_package; /* all the CPUs of a package read the same counter */
	bool is_snapshot;    /* the count is a gauge, and does not accumulate */
};

/* `folder` is the PMU's. */
MUST_CHECK struct ringtap_error *count_unit_read(struct count_unit *count_unit, const char *folder,
						 const char *alias);
bool count_unit_equals(const struct count_unit *a, const struct count_unit *b);
/* Whether a file among a PMU's events describes another, as energy-pkg.unit does. */
bool count_unit_is_file(const char *name);
