/* Which intervals are watched or recorded. A function that returns false has printed an error. */
#pragma once

#include <ringtap/interval.h>

#include "watching/selection.h"

struct interval_choice {
	struct ringtap_interval_options options; /* it owns `calls` */
	bool has_events;			 /* -e has named some that are no system calls */
};

struct interval_choice interval_choice_of(enum ringtap_interval_kind kind);
void interval_choice_release(struct interval_choice *choice);
/* Takes a value of -e, in which system calls and events may mix. */
bool interval_choice_take_calls(struct interval_choice *choice, struct selection *selection,
				const char *list);
/* Gives the selection the events and options that the intervals need, once its flags are known. */
bool interval_choice_add_events(struct interval_choice *choice, struct selection *selection);
