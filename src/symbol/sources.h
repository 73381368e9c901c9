/*
 * The inlined functions and source lines of one binary, from wherever this machine keeps them: Go's
 * table, DWARF or a jitdump. Each is opened on first need. One thread uses it.
 */
#pragma once

#include "symbol/go_calls.h"
#include "symbol/jit.h"

/* Set the first five members, and leave the rest zero. */
struct sources {
	struct binary_store *store;
	struct binary *binary;
	const struct jit_set *jit; /* that made the places of an anonymous binary */
	struct inlines_options options;
	bool skips_dwarf;

	bool has_sought_go;
	struct go_calls go;
	struct inlines *dwarf;
};

/* Opens what a place in a file needs, ahead of need. Returns false if memory ran out. */
MUST_CHECK bool sources_open(struct sources *sources, uint64_t place);
/* Whether the DWARF that is open would be asked about the place. */
bool sources_use_dwarf(const struct sources *sources, uint64_t place);
/* Replaces `frames` with at least one. Returns false if memory ran out. */
MUST_CHECK bool sources_find(struct sources *sources, uint64_t place, struct source_frames *frames);
/* Of a place that has been sought: whether a call that was inlined there would have been found. */
bool sources_know_calls(const struct sources *sources, uint64_t place);
void sources_release(struct sources *sources);
