/*
 * libpfm4, which has the vendors' tables of events. It is loaded at the first call, and any thread
 * may call. Its header declares a perf_event_attr of its own, so this one names none.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* An event as one of the kernel's PMUs takes it. */
struct vendor_code {
	uint32_t type;
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
	bool excludes_user;
	bool excludes_kernel;
	bool excludes_hypervisor;
	bool excludes_host;
	bool excludes_guests;
};

typedef VECTOR(struct vendor_code) vendor_codes;

/* Whether it is installed, and this program can load it. */
bool libpfm_is_usable(void);
/* Whether this processor has the event with which a text such as "skl::EVENT.MASK" begins. */
bool libpfm_has_event(const char *text);
/* Whether that event has a unit mask of exactly this spelling. */
bool libpfm_has_mask(const char *text, const char *mask);
/* Appends a code for each PMU that has the event. It is an error if none has. */
MUST_CHECK struct ringtap_error *libpfm_encode(const char *text, vendor_codes *codes);

/* `name` is in lower case, as EVENT or EVENT.MASK. Both texts last for the call. */
typedef void libpfm_visitor(void *context, const char *name, const char *description);

/*
 * Visits each event, or each of its unit masks, that a PMU outside the cores has, and with
 * `has_core_pmu` those of the cores too.
 */
void libpfm_visit(bool has_core_pmu, libpfm_visitor *visit, void *context);
