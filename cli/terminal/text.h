/* Prints untrusted text (names, paths, arguments) safely to a terminal. */
#pragma once

#include "cli.h"

/* Writes text as ringtap_printable() gives it. */
void text_print(FILE *stream, const char *text);
/* The same as a string that the caller frees, or NULL without memory. */
char *text_printable(const char *text);

/* Finds the name that a mistyped word most likely meant. Set `word`, then offer every name. */
struct suggestion {
	const char *word;
	const char *name; /* the best so far; NULL if none was close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
