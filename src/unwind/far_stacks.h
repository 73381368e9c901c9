/*
 * The callers beyond a switch of stacks, where the kernel's chain does not lead to them: C code has
 * used the frame pointer, or the kernel stops where frames do not rise, as on arm64.
 *
 * They are read from the living process, which by then may be in another call. So readings are
 * compared, for each *crossing*: a switch, the function that it runs, and the depth of its caller.
 * A sample is completed if 16 readings, from before it until after it, all show the same
 * callers. Readings are as frequent as samples, and meet other callers as often. A crossing whose
 * callers have once lasted for fewer is never completed again. Its samples get
 * only the inner callers that all readings share.
 *
 * One thread uses a set. All zeros is an empty one.
 */
#pragma once

#include "base/buffer.h"
#include "unwind/walk.h"

struct far_stacks {
	struct map crossings;
	struct buffer bytes;
};

/*
 * For a walk that has ended at a switch: appends callers, and returns true if those are all.
 * `now` is the time by the samples' clock. Samples that are older than the last reading cause
 * another only once `interval` has passed.
 */
bool far_stacks_complete(struct far_stacks *far, struct rule_cache *cache, struct walk *walk,
			 uint64_t now, uint64_t interval);
void far_stacks_release(struct far_stacks *far);
