/* Frames in groups, such as one for each function. Groups are numbered from 0. */
#pragma once

#include "profile/profile.h"

/* The groups of a location's frames, innermost first. */
struct grouped {
	const uint32_t *items;
	uint32_t count;
};

/* Set the first two fields, and leave the rest zero. */
struct groups {
	struct symbolizer *symbolizer;
	uint32_t keys; /* of enum ringtap_key, those that speak of frames */

	VECTOR(const struct ringtap_frame *) examples; /* one frame of each group */
	VECTOR(struct grouped) by_location;
	struct map numbers; /* a hash of what tells groups apart -> group + 1 */
	struct arena memory;
};

struct grouped groups_find_slowly(struct groups *groups, uint32_t location);

/* At least one group, or none if memory ran out. */
static inline struct grouped groups_find(struct groups *groups, uint32_t location)
{
	if (likely(location < groups->by_location.count &&
		   groups->by_location.items[location].count))
		return groups->by_location.items[location];
	return groups_find_slowly(groups, location);
}

/*
 * Nameless frames of the kernel, or of generated code, share a label. A run of them says no more
 * than one does, and would pass for recursion.
 */
static inline bool groups_counts_once(const struct groups *groups, uint32_t group)
{
	const struct ringtap_frame *frame = groups->examples.items[group];

	return frame->flags & RINGTAP_FRAME_UNNAMED &&
	       (frame->flags & RINGTAP_FRAME_KERNEL || frame->kind == RINGTAP_KIND_GENERATED);
}

void groups_release(struct groups *groups);
