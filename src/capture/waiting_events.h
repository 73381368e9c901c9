/* The events that it takes to see where threads wait. src/source/lives.h makes sense of them. */
#pragma once

#include <ringtap/session.h>

#include "event/spec.h"

/*
 * Fills an empty list with the events that were asked for, or a clock, and then the waiting event.
 */
MUST_CHECK struct ringtap_error *waiting_add_events(struct ringtap_events *events,
						    const struct ringtap_session_options *options);
