/*
 * How work on a binary's files reports that memory ran out.
 *
 * Most of that work is a search for something optional: a debug file, a section, an unwind table.
 * Such a function returns NULL or false whatever the cause, and sets the flag below if the cause
 * was memory. A binary store owns one flag, and its search and all its images point to it. The flag
 * is never cleared, since caches may hold the poorer answer. Code that hands out names or stacks
 * calls binary_store_ran_out_of_memory() first.
 *
 * libelf and libdw have no public code for a failed allocation. A call of theirs ran out of memory
 * if it failed, and errno changed from 0 to ENOMEM. errno alone is not enough: malloc() may set it
 * and still succeed.
 */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

/* Any thread may use it. */
struct shortage {
	atomic_bool ran_out_of_memory;
	atomic_bool lacked_descriptors; /* that has kept a file from being opened */
};

/* Takes the result of an allocation, sets the flag if it failed, and returns whether it worked. */
static inline bool shortage_check(struct shortage *shortage, bool allocated)
{
	if (unlikely(!allocated))
		shortage->ran_out_of_memory = true;
	return allocated;
}

/* After a failure to open a file: notes if descriptors had run out. */
static inline void shortage_note_unopened(struct shortage *shortage)
{
	if (errno == EMFILE || errno == ENFILE)
		shortage->lacked_descriptors = true;
}

/* As shortage_check(), for a call that has other ways to fail, which errno tells apart. */
static inline bool shortage_check_errno(struct shortage *shortage, bool succeeded)
{
	shortage_check(shortage, succeeded || errno != ENOMEM);
	return succeeded;
}
