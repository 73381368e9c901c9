/*
 * What a symbolizer knows of each binary. Reading symbols and DWARF is most of its work, so other
 * threads do that ahead of need. What they leave undone is done on first need, with the same
 * result.
 */
#pragma once

#include "base/jobs.h"
#include "symbol/locations.h"
#include "symbol/names.h"
#include "symbol/sources.h"
#include "symbol/stored_frames.h"
#include "symbol/symbol_labels.h"

struct named_binary {
	struct symbol_table stored;
	struct names names;
	struct symbol_labels labels;
	struct sources sources;
	struct sources full_sources; /* where those lack calls or lines */
	bool has_unnamed;

	/* Whether a job has been added for `names`, and for `sources`; or they are in use. */
	bool names_are_taken;
	bool sources_are_taken;
	uint64_t first_place; /* that lacks stored frames */
	struct image *image;  /* that its jobs began with, until they have ended */
};

/* Set the first three members, and leave the rest zero. One thread uses it. */
struct named_binaries {
	struct locations *locations;
	const struct stored_frames *stored;
	struct inlines_options dwarf;

	VECTOR(struct named_binary *) all; /* by their binary's index, or NULL */
	size_t foreseen;		   /* number of locations whose binaries have their jobs */
	size_t prepared;		   /* and of those that have been decoded too */
	size_t early_count;		   /* of the binaries that have had jobs */
	struct jobs jobs;
	bool is_busy;
};

/* Waits for all jobs first. NULL if memory ran out. */
struct named_binary *named_binaries_find(struct named_binaries *set, struct binary *binary);
/* Has other threads begin on the binaries of new locations. This and the next return false if
 * memory ran out. */
MUST_CHECK bool named_binaries_foresee(struct named_binaries *set);
/* Reads, on every core, what it will take to name all locations. */
MUST_CHECK bool named_binaries_prepare(struct named_binaries *set);
void named_binaries_release(struct named_binaries *set);
