/* Tells printable characters from bytes that must be escaped for a terminal or a web page. */
#pragma once

#include "base/base.h"

/*
 * The length of the character at `text`, or 0 if that is the end, a control character, a
 * character that reorders or breaks lines, or not UTF-8.
 */
size_t text_printable_length(const char *text);
