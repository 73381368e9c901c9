/* How healthy a recording is, in the lines that `report` and `info` both print to stdout. */
#pragma once

#include <ringtap/recording.h>

#include "cli.h"

enum {
	LABEL_WIDTH = 12
};

/* Starts a line of a heading. */
void print_label(const char *label);
/* A whole line, or nothing if `text` is NULL. */
void print_field(const char *label, const char *text);

/* The number of samples that have a stack. */
uint64_t health_stacks(const struct ringtap_health *health);
void health_print_stacks(const struct ringtap_health *health);
/* A line that says when the recording was made, if it is known. */
void health_print_date(const struct ringtap_recording *recording);
/* A line for each of the recording's warnings. */
void health_print_troubles(const struct ringtap_recording *recording);
/* Prints the same warnings to stderr, for output formats that cannot hold them. */
void health_say_troubles(const struct ringtap_recording *recording);

/* For a session that has lost samples: prints why, and what to do. */
void health_advise_on_losses(const struct ringtap_health *health);
/* Prints what time of a session has no samples, though none were lost. Returns if any has none. */
bool health_say_unsampled(const struct ringtap_health *health);
