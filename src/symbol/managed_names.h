/*
 * The managed frames that a source's notes have described. All zeros is none. One thread uses it.
 */
#pragma once

#include "base/intern.h"
#include "format/managed.h"

struct managed_names {
	struct map frames; /* a number -> its struct managed_frame */
	struct map homes;  /* the hashes of their homes' names */
	struct intern_table texts;
	struct arena memory;
};

/* A damaged note is ignored. Returns false if memory ran out. */
MUST_CHECK bool managed_names_take(struct managed_names *names, const struct note *note);
/* Whether the binary of that name holds a runtime. */
bool managed_names_have_home(const struct managed_names *names, const char *binary);
void managed_names_release(struct managed_names *names);

/* NULL if that address has not been described. `names` may be NULL. */
static inline const struct managed_frame *managed_names_find(const struct managed_names *names,
							     uint64_t address)
{
	return names ? map_pointer(&names->frames, address - MANAGED_BASE) : NULL;
}
