/*
 * Languages whose symbols are only a path of names. Each function appends the name behind a symbol
 * that has no suffixes, and no NUL. It returns false if the symbol is not of its language.
 */
#pragma once

#include "base/buffer.h"

/*
 * GNAT's symbols are valid names in C too, so whoever knows that one is Ada's puts this before it.
 */
#define ADA_MARK "ada:"
/* This comes before the name of a .NET method, which ends with its parameters. */
#define DOTNET_MARK "dotnet:"

bool demangle_ada(const char *symbol, struct buffer *name);
bool demangle_dotnet(const char *symbol, bool with_parameters, struct buffer *name);
bool demangle_fortran(const char *symbol, struct buffer *name);
bool demangle_ocaml(const char *symbol, struct buffer *name);
