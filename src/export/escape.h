/*
 * Escapes untrusted names. In every syntax, control characters and bytes that are not UTF-8 are
 * shown as \xNN, as in ringtap_printable().
 */
#pragma once

#include "base/buffer.h"

enum syntax {
	SYNTAX_PLAIN,
	SYNTAX_JSON,	    /* the inside of a string */
	SYNTAX_FOLDED,	    /* one frame of a line: ; becomes :, as in other tools */
	SYNTAX_XML,	    /* an element's content */
	SYNTAX_JSON_IN_XML, /* the inside of a JSON string, in an element's content */
};

void add_escaped(struct buffer *buffer, enum syntax syntax, const char *text);
/* The same, but ending in an ellipsis if it would take more than `columns` of a fixed font. */
void add_shortened(struct buffer *buffer, enum syntax syntax, const char *text, size_t columns);
