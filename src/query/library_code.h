/* Telling a library's code from a program's own, by where its source or its binary lies. */
#pragma once

#include <ringtap/sample.h>

#include "base/base.h"

/* What frames have shown of their toolchain. All zeros knows nothing. */
struct toolchains {
	struct {
		const char *file; /* a frame's, which starts with GOROOT/src/ */
		size_t length;	  /* of that start */
	} go_roots[4];
	size_t go_root_count;
};

/* The frame outlives `toolchains`. */
void toolchains_learn(struct toolchains *toolchains, const struct ringtap_frame *frame);
/* Code whose source is unknown is neither of these, unless it is a system library's. */
bool is_own_code(const struct toolchains *toolchains, const struct ringtap_frame *frame);
bool is_library_code(const struct toolchains *toolchains, const struct ringtap_frame *frame);
