/* The managed frames of a session, each with a number that never changes. All zeros is empty. */
#pragma once

#include "base/intern.h"
#include "format/managed.h"

struct catalog {
	struct intern_table frames; /* as the payloads of their notes */
	size_t size;		    /* of those, in bytes */
	struct buffer scratch;
	struct intern_table troubles; /* what the user is to be told */
	struct map shared;	      /* see runtime_shared() */
};

/* Leaves `*address` alone if the catalog is full. Returns false if memory ran out. */
MUST_CHECK bool catalog_add(struct catalog *catalog, const struct managed_frame *frame,
			    uint64_t *address);
/* Appends the note that describes an address which catalog_add() has given. */
void catalog_describe(const struct catalog *catalog, uint64_t address, uint64_t time,
		      struct buffer *notes);
void catalog_release(struct catalog *catalog);
