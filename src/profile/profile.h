/*
 * The inside of a profile, for tables, trees and exports.
 *
 * Stacks are interned by prefix: each is a step from a shorter one. Memory follows the number of
 * distinct stacks, and nothing is named until it is asked for.
 */
#pragma once

#include <ringtap/profile.h>

#include "base/intern.h"
#include "profile/trie.h"
#include "symbol/symbolizer.h"

/* What tells samples apart besides their stack. */
struct attributes {
	const char *comm; /* equal names are the same pointer */
	uint32_t event;
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	uint32_t status;			     /* enum ringtap_stack_status */
	uint32_t is_wait;			     /* wide, so that there is no padding */
	const char *fields[RINGTAP_FIELD_KEY_LIMIT]; /* equal ones are the same pointer */
};

/* The sum of the samples that have the same attributes and stack. */
struct bucket {
	const struct attributes *attributes;
	uint32_t stack;
	struct ringtap_cost cost;
};

/* An entry of the timeline. Entries are in time order, and a wait is at its end. */
struct timed_sample {
	uint64_t time;
	uint64_t weight;
	uint32_t bucket;
};

struct recent_attributes {
	uint64_t thread; /* its serial */
	const struct attributes *attributes;
	uint32_t number;
	/*
	 * The bucket and address of the last sample without a stack, which a tracepoint repeats.
	 */
	uint32_t bucket;
	uint64_t tag;
};

struct ringtap_profile {
	/* The samples' own; NULL until there is one. */
	struct ringtap_source *source;
	struct symbolizer *symbolizer;
	uint64_t naming; /* the source's, when it gave that symbolizer */

	struct trie stacks; /* labelled with locations; the root is the empty stack */
	VECTOR(struct bucket) buckets;
	bool keeps_times;
	VECTOR(struct timed_sample) timeline;
	bool is_too_deep; /* see profile_has_room() */

	/*
	 * Indexes + 1. Most stacks have one bucket, and only further ones are in the map.
	 */
	VECTOR(uint32_t) first_buckets; /* by stack */
	struct map bucket_numbers;	/* by attributes and stack */
	struct intern_table attribute_sets;
	struct intern_table comms;
	struct recent_attributes recent_attributes[256];
	VECTOR(uint32_t) path; /* the last sample's stack and its callers, outermost first */
};

/* A location's frames as every view shows them; none if memory ran out. */
static inline struct frames profile_frames(const struct ringtap_profile *profile, uint32_t location)
{
	return symbolizer_labelled_frames(profile->symbolizer, location);
}

/* Damaged weights may not wrap, or a part would outweigh the whole. */
static inline void cost_add(struct ringtap_cost *sum, struct ringtap_cost cost)
{
	sum->samples += cost.samples;
	if (unlikely(__builtin_add_overflow(sum->weight, cost.weight, &sum->weight)))
		sum->weight = UINT64_MAX;
}

/* `event` may be RINGTAP_WALL_CLOCK. */
static inline bool bucket_is_of(const struct bucket *bucket, uint32_t event)
{
	const struct attributes *attributes = bucket->attributes;

	return event == RINGTAP_WALL_CLOCK ? attributes->event == 0 || attributes->is_wait
					   : attributes->event == event;
}

/* An error if the frames are gone, or the source has no such measure. Every view begins with it. */
MUST_CHECK struct ringtap_error *profile_check(const struct ringtap_profile *profile,
					       uint32_t event);
bool profile_has_waits(const struct ringtap_profile *profile, uint32_t event);

/*
 * Whether a tree of the profile's stacks may have that number of nodes. A few bytes of a file can
 * stand for a very deep stack, and trees would otherwise grow thousands of times as fast as the
 * file.
 */
MUST_CHECK bool profile_has_room(struct ringtap_profile *profile, const struct trie *tree);
/* The same for any number of distinct stacks, and the error for a tree that has no room. */
MUST_CHECK bool tree_has_room(const struct trie *tree, size_t buckets);
ERROR_MAKER struct ringtap_error *error_too_many_nodes(void);
/* Why work on the profile has just failed: it had no such room, or memory ran out. */
ERROR_MAKER struct ringtap_error *profile_failure(struct ringtap_profile *profile);
