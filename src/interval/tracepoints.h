/* Adding the tracepoints that a kind of interval is paired from. */
#pragma once

#include "interval/pairing.h"

enum tracepoint_use {
	USE_STACKS = 1 << 0,   /* it follows the session's call graph; otherwise it has none */
	USE_OPTIONAL = 1 << 1, /* a kernel may lack it */
};

/* `use` is a set of enum tracepoint_use. `filter` may be NULL. */
MUST_CHECK struct ringtap_error *add_tracepoint(struct ringtap_events *events, const char *name,
						unsigned use, const char *filter);
/* Sets the last event apart from another copy of its tracepoint, by the end of its name. */
MUST_CHECK struct ringtap_error *add_suffix(struct ringtap_events *events, const char *suffix);
