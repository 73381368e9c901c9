/* The tables by which CPython gives each instruction its line. */
#pragma once

#include "base/cursor.h"

/* The line of the bytecode at `offset`, in bytes, for Python 3.`version`. 0 if it has none. */
uint32_t python_line_at(int version, struct cursor table, uint32_t first_line, uint64_t offset);
