/*
 * Mappings that do not overlap, ordered by address, in a copy-on-write B+ tree. A copy shares every
 * node with the original until one of them changes, so a fork takes constant time and a change
 * takes logarithmic time. All zeros is an empty tree.
 *
 * Any number of threads may search trees that share nodes, as long as none of those is changing.
 * `*footprint` is the caller's count of allocated bytes, which is kept up to date.
 */
#pragma once

#include "base/base.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of `start` in the file */
	uint64_t since;	 /* in the space that made it: see address_space_since() */
	uint64_t until;	 /* set when it is replaced */
	struct binary *binary;
	uint64_t space_serial; /* of the space that made it; set by address_space_map() */
};

struct mapping_tree {
	struct mapping_node *root; /* NULL if the tree is empty */
};

struct mapping_tree mapping_tree_copy(const struct mapping_tree *tree);
void mapping_tree_release(struct mapping_tree *tree, size_t *footprint);

/* The first mapping that ends above the address, or NULL. Valid until the tree changes. */
const struct mapping *mapping_tree_next(const struct mapping_tree *tree, uint64_t address);

#define mapping_tree_for_each(item, tree)                                                          \
	for (const struct mapping *(item) = mapping_tree_next(tree, 0); item;                      \
	     (item) = mapping_tree_next(tree, (item)->end))

/* The mapping must overlap none in the tree. Returns false if memory ran out. */
MUST_CHECK bool mapping_tree_insert(struct mapping_tree *tree, const struct mapping *mapping,
				    size_t *footprint);
/* The tree must have a mapping at the address. Returns false if memory ran out. */
MUST_CHECK bool mapping_tree_remove(struct mapping_tree *tree, uint64_t address, size_t *footprint);
