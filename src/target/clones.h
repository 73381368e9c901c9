/*
 * Waiting out calls of clone() that are under way. Such a call has copied its caller's events as
 * they were, and its child is not yet there to be found, by us or by the kernel.
 */
#pragma once

#include "process/proc.h"

/*
 * Returns once each thread has left any clone() that it is in now, or at `deadline` on the
 * monotonic clock. Returns false if memory ran out.
 */
MUST_CHECK bool clones_await(const id_list *tids, uint64_t deadline);
