/* The inside of a call tree, for those who make one. */
#pragma once

#include "profile/merged.h"

struct ringtap_tree {
	struct ringtap_node *nodes; /* the root is the first */
	size_t count;
};

/* These return false if memory ran out. The tree is all zeros, and is to be freed either way. */
MUST_CHECK bool tree_make_nodes(struct ringtap_tree *tree, const struct merged *merged);
MUST_CHECK bool tree_sort_children(struct ringtap_tree *tree);
