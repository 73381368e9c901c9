/* What may follow an event's name: terms between slashes, and modifiers after a colon. */
#pragma once

#include "event/pmu.h"

#define MODIFIERS "ukhIGHpPSDe"

/*
 * Applies a list such as "event=0x3c,period=1000". With a PMU, its formats and aliases are terms
 * too. The term `name` sets the spec's name.
 */
MUST_CHECK struct ringtap_error *terms_apply(struct event_spec *spec, const struct pmu *pmu,
					     const char *terms);
/* Adds modifiers such as "upp" to those already applied to the spec. */
MUST_CHECK struct ringtap_error *modifiers_apply(struct event_spec *spec, const char *letters);
