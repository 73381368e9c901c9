/* Opening a tap's events on its target, and keeping up with the target afterwards. */
#pragma once

#include "capture/tap.h"

MUST_CHECK struct ringtap_error *attach_events(struct tap *tap);
/* Opens the events again for a process that the kernel has detached, and for its descendants. */
MUST_CHECK struct ringtap_error *attach_again(struct tap *tap, int32_t pid, id_list *family);
/* Enables the events that are not paused, also in threads that are just starting. */
MUST_CHECK struct ringtap_error *attach_start(struct tap *tap);
/* Pauses or resumes the event with that name, or all of them for NULL. */
MUST_CHECK struct ringtap_error *attach_enable(struct tap *tap, const char *name, bool enabled);
/* Notices threads that have ended, and CPUs that have come back. For every tick. */
MUST_CHECK struct ringtap_error *attach_check(struct tap *tap);
/* Whether every thread that was attached to has exited, and all that they started. */
bool attach_has_ended(const struct tap *tap);
