/*
 * Finding a Rust function in its source. With debug = "line-tables-only", a binary knows an inlined
 * method only by its bare name, and the source alone says whose it is.
 */
#pragma once

#include "base/buffer.h"

/*
 * Appends the full name of the function `name` that spans `line`, such as Parser::run, and returns
 * the line of its `fn`. A closure is named after the function around it. Returns 0, and appends
 * nothing, unless exactly one function fits.
 */
uint32_t rust_source_qualify(const char *source, uint32_t line, const char *name,
			     struct buffer *qualified);
