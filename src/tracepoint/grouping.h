/*
 * libtraceevent groups operators wrongly: it reads `a - b - c` as `a - (b - c)`, and `a & (b | c)`
 * as `(a & b) | c`. It does keep brackets on the left, and those that follow a cast. So it is given
 * each operation in brackets, and right operands behind a cast that changes no value.
 */
#pragma once

#include "base/buffer.h"

#define GROUPING_TYPE "grouped"

/* Appends a format with its operations grouped as in C. What is not C passes unchanged. */
void grouping_spell_out(const char *format, struct buffer *text);
