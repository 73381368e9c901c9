/* What compilers append to a function's symbol, after a dot. */
#pragma once

#include "base/base.h"

struct suffixes {
	size_t stem; /* the length of the symbol without them */
	/* It is a piece or a specialised copy of the function: .cold, .part.1, .isra.0. */
	bool is_clone;
	/* A hash of those that keep private namesakes apart, such as .lto_priv.1; or 0. */
	uint64_t variant;
};

/* Not for Go's or a JIT's names, in which a dot is part of the name. */
struct suffixes suffixes_of(const char *symbol);
