/* The reason that a server gives in the body of a refusal. */
#pragma once

#include <stddef.h>

enum {
	REASON_BODY_LIMIT = 4096
};

/* One line, which may be empty. It has yet to be made safe for a terminal. */
struct push_reason {
	char text[512];
};

/*
 * Takes the "message" of a JSON body, or the first line of plain text. A page of markup gives none,
 * and nor does text that repeats a part of the `credentials`, which may be NULL.
 */
struct push_reason push_reason_of(const char *body, const char *credentials);
