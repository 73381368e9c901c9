/* Extracts the reason from the body of a server's error response. */
#pragma once

#include <stddef.h>

enum {
	REASON_BODY_LIMIT = 4096
};

/* One line, which may be empty. It is not yet escaped for a terminal. */
struct push_reason {
	char text[512];
};

/*
 * Takes the "message" of a JSON body, or the first line of plain text. The reason is empty for
 * markup, and for text that repeats a part of `credentials`, which may be NULL.
 */
struct push_reason push_reason_of(const char *body, const char *credentials);
