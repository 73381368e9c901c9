/* The events that have one name on every machine: hardware, software and cache events. */
#pragma once

#include <linux/perf_event.h>

#include "base/base.h"

struct generic_event {
	uint32_t type;
	uint64_t config;
	char name[40];
	const char *alias; /* or NULL */
};

/* Gets the generic event with that index, from 0. Returns false past the last. */
bool generic_event_at(size_t index, struct generic_event *event);
/* If the text starts with a generic event's name in another case, corrects the case in place. */
void generic_event_respell(char *text);
/* Sets the attr's type and config if `name` is a generic event, or a raw one such as r1a8. */
bool generic_event_find(const char *name, struct perf_event_attr *attr);
