/* Suggests names for a mistyped word. */
#pragma once

#include "base/error.h"

enum {
	NEAREST_COUNT = 3,
	NEAREST_NAME_SIZE = 128
};

/* Set `word` and leave the rest zero, then offer every name. */
struct nearest {
	const char *word;
	size_t distance; /* the edit distance that all the kept names have */
	size_t count;
	char names[NEAREST_COUNT][NEAREST_NAME_SIZE];
};

void nearest_offer(struct nearest *nearest, const char *name);
/* The same, but compares the word with only `part` of the name. */
void nearest_offer_as(struct nearest *nearest, const char *part, const char *name);
/* Advises the nearest names, or `otherwise` if none was near. Returns the error. */
ERROR_MAKER struct ringtap_error *
nearest_advise(const struct nearest *nearest, struct ringtap_error *error, const char *otherwise);
