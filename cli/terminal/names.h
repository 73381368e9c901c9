/* Function names, fitted to the room that a line has left. */
#pragma once

#include <ringtap/sample.h>

#include "cli.h"

/* The width of the terminal on stdout. Without one it is SIZE_MAX, so that nothing is shortened. */
size_t output_width(void);
/* The columns left of `width` after `used`, but at least enough to recognise a name. */
size_t room_left(size_t width, size_t used);

/* A name made printable, in at most `room` columns. The caller frees it; NULL without memory. */
char *name_fit(const char *name, size_t room);
/* Prints a name to stdout in at most `room` columns, made printable. Returns the columns used. */
size_t name_print(const char *name, size_t room);
/* The columns that the unshortened name would use. */
size_t name_width(const char *name);

/* The same for a frame's function, with the marks "[k] " before it and " (inlined)" after it. */
size_t name_print_function(const struct ringtap_frame *frame, size_t room);
size_t name_function_width(const struct ringtap_frame *frame);
