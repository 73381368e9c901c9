/* One event's stacks, merged by thread name and function: a call tree in its most compact form. */
#pragma once

#include "profile/groups.h"

/* A function's label is its group, and a thread name's is its number among the profile's. */
#define LABEL_CUT UINT32_MAX

struct merged {
	struct ringtap_profile *profile;
	struct groups groups;
	struct trie branches; /* the root's children are the thread names */
	/* By bucket: the branch that it ends in, or 0 if it is another event's. */
	VECTOR(uint32_t) leaves;
};

/* `merged` is all zeros, and is to be released either way. For false, see profile_failure(). */
MUST_CHECK bool merged_build(struct merged *merged, struct ringtap_profile *profile, uint32_t event,
			     enum ringtap_tree_order order);
void merged_release(struct merged *merged);

/* Sets the kind, name and frame of a node for a branch other than the root. */
void merged_describe(const struct merged *merged, const struct trie_node *branch,
		     struct ringtap_node *node);
