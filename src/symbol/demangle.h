/* Names as their authors wrote them. */
#pragma once

#include "base/base.h"

/*
 * The name behind a symbol of C++, Rust, D, Java, OCaml, Fortran, Ada or .NET (see ADA_MARK),
 * without parameters or hash; to be freed. NULL if the symbol is not mangled, or cannot be read in
 * bounded time. This and the next return false if memory ran out.
 */
MUST_CHECK bool demangle(const char *symbol, char **name);
/* A C++, D, Java or .NET name with its parameters; to be freed. NULL for any other symbol. */
MUST_CHECK bool demangle_signature(const char *symbol, char **signature);
/* Whether the name lacks a number by which the symbol tells namesakes apart. */
bool demangle_drops_number(const char *symbol);

/* The hash at the end of a symbol in Rust's older scheme, or 0. */
uint64_t demangle_rust_hash(const char *symbol);
bool demangle_is_rust(const char *symbol);
