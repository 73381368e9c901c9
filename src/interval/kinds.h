/* The rules of each kind of interval, and the choice between them. */
#pragma once

#include "interval/pairing.h"

extern const struct rules system_call_rules;
extern const struct rules cpu_wait_rules;
extern const struct rules lock_wait_rules;
extern const struct rules vm_exit_rules;

/* Sets the pairing's rules and options, in place of any earlier ones. */
MUST_CHECK struct ringtap_error *pairing_choose(struct pairing *pairing,
						const struct ringtap_interval_options *options);
