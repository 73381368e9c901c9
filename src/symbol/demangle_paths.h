/*
 * Languages whose symbols are only a path of names. Each function appends the name behind a symbol
 * that has no suffixes, and no NUL. It returns false if the symbol is not of its language.
 */
#pragma once

#include "base/buffer.h"

/* GNAT's symbols are valid names in C too, so whoever knows that one is Ada's puts this before it.
 */
#define ADA_MARK "ada:"

bool demangle_ada(const char *symbol, struct buffer *name);
bool demangle_fortran(const char *symbol, struct buffer *name);
bool demangle_ocaml(const char *symbol, struct buffer *name);
