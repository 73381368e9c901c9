/* `ringtap diff`: two recordings and what differs between them. The printers write to stdout. */
#pragma once

#include <math.h>
#include <ringtap/diff.h>
#include <string.h>

#include "reading/reading.h"

struct comparison {
	struct reading before;
	struct reading after;
	struct ringtap_diff_options options;
	struct ringtap_diff *diff;
	const char *event; /* the event's name */
	const struct ringtap_measure *measure;
	double limit; /* in percent: smaller changes are not listed */
};

static inline bool diff_lists(const struct comparison *comparison,
			      const struct ringtap_change *change)
{
	return change && 100 * fabs(change->growth) >= comparison->limit;
}

/*
 * Prints the changes that exceed the threshold, which is in percent. Returns true if there are
 * none.
 */
bool diff_passes_gate(const struct comparison *comparison, double threshold);
/* Whether both recordings are complete enough for --threshold. If not, prints why. */
bool diff_can_be_judged(const struct comparison *comparison);

void diff_print_text(const struct comparison *comparison);
bool diff_print_json(const struct comparison *comparison);
/* Whether the cause's change lies mostly in a function that it calls. */
static inline bool diff_lies_deeper(const struct ringtap_change *cause)
{
	return cause->innermost && strcmp(cause->innermost, cause->function) != 0;
}

/* "slower", "faster" or "noise". */
const char *diff_verdict(const struct ringtap_change *change);
