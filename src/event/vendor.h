/* Puts a vendor's events, as libpfm4 encodes them, on the kernel's PMUs. */
#pragma once

#include "event/libpfm.h"
#include "event/pmu.h"

/* The one of the codes that is for this PMU, or NULL. */
const struct vendor_code *vendor_code_for(const vendor_codes *codes, const struct pmu *pmu);
/* Sets the spec's configs, and its levels if the name chose some. */
void vendor_code_apply(const struct vendor_code *code, struct event_spec *spec);
/* The same for the name in PMU/NAME/. */
MUST_CHECK struct ringtap_error *vendor_name_apply(const char *name, const struct pmu *pmu,
						   struct event_spec *spec);
/* What to do if libpfm4 is not usable. */
#define VENDOR_CURE "install libpfm4, and use a ringtap that is not linked statically"
