/*
 * D's symbols. libiberty's reader of them ends the process if memory runs out, and a short symbol
 * can keep it busy for ever.
 */
#pragma once

#include "base/buffer.h"

/* Appends the name behind the symbol, and no NUL. False if it is none of D's, or too costly. */
bool demangle_d(const char *symbol, bool with_parameters, struct buffer *name);
