/* What an export shows: the event, its measure, its date, and its recording's warnings. */
#pragma once

#include <ringtap/profile.h>

struct subject {
	const struct ringtap_measure *measure;
	const char *event; /* its name, or NULL if the options do not give the event */
	uint64_t period;   /* the usual weight of a sample, or 0 if there is none */
	uint64_t date;	   /* in nanoseconds since 1970, or 0 if it is unknown */
};

struct subject subject_of(const struct ringtap_profile *profile,
			  const struct ringtap_export_options *options);
/* NULL past the last warning, and without a recording. */
const struct ringtap_warning *subject_warning(const struct ringtap_export_options *options,
					      uint32_t index);
