/*
 * perf's syntax for events:
 *
 *     list  = item {"," item}
 *     item  = event | [NAME] "{" event {"," event} "}" [":" MODIFIERS]
 *     event = what ["/" TERMS "/"] [[":"] MODIFIERS]
 *     what  = NAME | SYSTEM ":" NAME | "mem:" ADDRESS ["/" LENGTH] [":" ACCESS]
 *           | ("kprobe:" | "kretprobe:" | "uprobe:" PATH ":" | "uretprobe:" PATH ":") PLACE
 */
#pragma once

#include "event/resolve.h"

/* Like ringtap_events_add(), but with a choice of sysfs and tracefs roots. */
MUST_CHECK struct ringtap_error *events_parse(struct ringtap_events *events, const char *text,
					      struct event_roots roots);
