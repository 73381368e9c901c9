/*
 * Makes a recording's footer: the names of the functions that it sampled, and the frames at its
 * places. With them it reports the same on another machine, or after its binaries are gone.
 */
#pragma once

#include "symbol/dwarf_budget.h"
#include "symbol/stored_reading.h"

/*
 * Appends the footer for all the locations in `sets`. Without a `budget`, which is for samples that
 * have yet to be unwound, files get no frames. If memory ran out, `footer` has failed.
 */
void stored_names_encode(struct binary_store *store, struct locations *const *sets, size_t count,
			 const struct dwarf_budget *budget, struct buffer *footer);

/* Hears of each sampled file, and whether all its places now have their frames stored. */
typedef void stored_outcome_fn(void *context, const char *path, bool has_frames);

/* Set the first four members, and leave the rest zero. */
struct stored_renewal {
	struct locations *locations; /* of all the recording's samples */
	stored_outcome_fn *tell;     /* may be NULL */
	void *context;
	struct buffer *footer;

	const char *flaw; /* these two are of the old footer, as in struct stored_names */
	uint64_t offset;
};

/*
 * Appends a footer that has all of a file's old one, and whatever this machine can add, unless the
 * old one has a flaw. Returns false if memory ran out.
 */
MUST_CHECK bool stored_names_renew(int fd, uint64_t file_size, struct stored_renewal *renewal);
