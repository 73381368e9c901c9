/*
 * Locations: the distinct places in binaries that samples have touched, numbered from 0. A place
 * has one number whichever process, and whichever address, it was seen at. One thread uses a set.
 */
#pragma once

#include "format/sample.h"
#include "process/process_table.h"
#include "symbol/jit.h"
#include "symbol/managed_names.h"

struct location {
	struct binary *binary;
	uint64_t place; /* see binary_has_file(), and jit.h */
	bool in_kernel;
	bool is_unmapped;
	/* It is no code, and its binary's name says what kind of wait it stands for. */
	bool is_state;
};

#define NO_LOCATION UINT32_MAX

/* One frame of the last sample. */
struct located_frame {
	uint64_t address; /* as the sample has it */
	uint64_t tag;
	uint32_t location;
};

enum {
	LOCATION_CACHE_BITS = 14
};

struct locations {
	const struct process_table *processes;
	VECTOR(struct location) all;
	VECTOR(struct map) by_binary; /* place -> number + 1 */

	VECTOR(struct located_frame) frames; /* the last sample's, outermost first */
	size_t shared; /* number of outer frames shared with the previous sample */

	/*
	 * A recorder must not wait for a JIT's files, and keeps the addresses of its code instead.
	 */
	bool names_jit;
	struct jit_set jit;
	struct map runtimes; /* the index of a binary that a JIT may have made -> runtime_of() */

	const struct managed_names *managed; /* or NULL */

	struct binary *unknown;
	struct binary *kernel;
	struct {
		uint64_t tag;
		uint64_t number; /* + 1 */
	} cache[1 << LOCATION_CACHE_BITS];
};

/* The table is used only by locations_find_stack(). Returns NULL if memory ran out. */
struct locations *locations_new(const struct process_table *processes);
void locations_free(struct locations *locations);

MUST_CHECK bool locations_add(struct locations *locations, struct location location);
/* Applies jit_set_revise() to a location's number. Returns false if memory ran out. */
MUST_CHECK bool locations_revise(struct locations *locations, uint32_t *number);
/* Sets `frames` from the sample's chain, or else its ip. Returns false if memory ran out. */
MUST_CHECK bool locations_find_stack(struct locations *locations, const struct sample *sample);
/* The same from the first `length` entries of its chain. */
MUST_CHECK bool locations_find_inner(struct locations *locations, const struct sample *sample,
				     uint32_t length);
/* The same from its ip alone. */
MUST_CHECK bool locations_find_ip(struct locations *locations, const struct sample *sample);
/* The tag that its ip would get as a frame. Equal tags, unless 0, mean the same location. */
uint64_t locations_tag_of_ip(const struct locations *locations, const struct sample *sample);
