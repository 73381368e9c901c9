/*
 * Visiting a call tree, parents first, without recursion: a tree can be thousands of levels deep.
 */
#pragma once

#include <ringtap/profile.h>

struct tree_walk {
	const struct ringtap_node *node; /* start it at the root; NULL after the last node */
	size_t depth;			 /* 0 at the root */
};

/* Moves past everything below the node. */
static inline void tree_walk_skip(struct tree_walk *walk)
{
	while (walk->depth && !walk->node->next_sibling) {
		walk->node = walk->node->parent;
		walk->depth--;
	}
	walk->node = walk->depth ? walk->node->next_sibling : NULL;
}

static inline void tree_walk_next(struct tree_walk *walk)
{
	if (walk->node->first_child) {
		walk->node = walk->node->first_child;
		walk->depth++;
	} else {
		tree_walk_skip(walk);
	}
}

/* Also skips the node's later siblings, none of which is heavier than the node. */
static inline void tree_walk_skip_siblings(struct tree_walk *walk)
{
	if (walk->depth) {
		walk->node = walk->node->parent;
		walk->depth--;
	}
	tree_walk_skip(walk);
}

/* A thread can give itself an empty name, which no format could show. */
static inline const char *node_name(const struct ringtap_node *node)
{
	return *node->name ? node->name : "[unnamed]";
}
