/* The lines of an annotation as text for a terminal. */
#pragma once

#include <ringtap/annotation.h>

#include "cli.h"

/* Set the first three members, and then call listing_measure(). */
struct listing {
	const struct ringtap_annotation *annotation;
	bool shows_samples; /* in place of shares */
	bool shows_bytes;

	bool shows_totals;
	int address_width, bytes_width;
};

/* How much of the function a line is, in percent: of its own time, or with what it calls. */
double listing_share(const struct listing *listing, const struct ringtap_line *line);

void listing_measure(struct listing *listing);
/* These give printable text without a newline, which the caller frees. NULL without memory. */
char *listing_titles(const struct listing *listing);
char *listing_format(const struct listing *listing, const struct ringtap_line *line);
/* What would supply the thing that a note says is lacking, or "". */
const char *listing_cure(const struct ringtap_annotation_note *note);
