/* Options structs that start with their own size, so that they can grow between releases. */
#pragma once

#include "base/error.h"

/*
 * Copies the caller's options, which may be NULL, into `*ours`. Fields that an older caller lacks
 * become zero. Fields that a newer caller adds must be zero.
 */
#define options_import(ours, theirs) options_import_bytes(ours, sizeof(*(ours)), theirs)

MUST_CHECK struct ringtap_error *options_import_bytes(void *ours, size_t our_size,
						      const void *theirs);
