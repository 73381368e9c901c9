/* Where a tap has rings, how large they are, and what that leaves of each stack. */
#pragma once

#include "capture/tap.h"

/* Maps the rings, once the events are chosen. */
MUST_CHECK struct ringtap_error *ring_plan(struct tap *tap,
					   const struct ringtap_session_options *options);
