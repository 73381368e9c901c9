/* Building a line of printable text in LINE_SIZE bytes. What does not fit is cut off. */
#pragma once

#include <ringtap/sample.h>

#include "cli.h"

enum {
	LINE_SIZE = 4096
};

PRINTF_LIKE(2) void line_add(char *line, const char *format, ...);
/* Adds a name, made printable and shortened so that the line has at most `width` columns. */
void line_add_name(char *line, const char *name, size_t width);
/* The same, with "[k] " before a function of the kernel. */
void line_add_function(char *line, const struct ringtap_frame *function, size_t width);
/* Fills `line` with as many words of the text's first line as fit, and returns the rest. */
const char *line_wrap(char *line, const char *text, size_t width);
