#include "process/mapping_tree.h"

enum {
	/* The executable mappings of most programs fit into one leaf. */
	FANOUT = 16
};

struct branch {
	uint64_t end; /* of the last mapping under `child` */
	struct mapping_node *child;
};

/*
 * Empty nodes are removed, but sparse ones are not merged. The height is therefore logarithmic in
 * the number of insertions, which also bounds the recursion below.
 */
struct mapping_node {
	size_t references;
	unsigned count;
	bool is_leaf;
	union {
		struct mapping mappings[FANOUT];
		struct branch branches[FANOUT];
	};
};

static size_t entry_size(const struct mapping_node *node)
{
	return node->is_leaf ? sizeof(struct mapping) : sizeof(struct branch);
}

static char *entry_at(struct mapping_node *node, unsigned index)
{
	return (char *)node->mappings + index * entry_size(node);
}

static uint64_t end_at(const struct mapping_node *node, unsigned index)
{
	return node->is_leaf ? node->mappings[index].end : node->branches[index].end;
}

static struct branch branch_to(struct mapping_node *child)
{
	return (struct branch){ end_at(child, child->count - 1), child };
}

/* The index of the first entry that ends above the address, or the count if there is none. */
static inline unsigned first_above(const struct mapping_node *node, uint64_t address)
{
	unsigned low = 0, high = node->count;

	while (low < high) {
		unsigned middle = (low + high) / 2;

		if (end_at(node, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void insert_entry(struct mapping_node *node, unsigned index, const void *entry)
{
	memmove(entry_at(node, index + 1), entry_at(node, index),
		(node->count++ - index) * entry_size(node));
	memcpy(entry_at(node, index), entry, entry_size(node));
}

static void remove_entry(struct mapping_node *node, unsigned index)
{
	memmove(entry_at(node, index), entry_at(node, index + 1),
		(--node->count - index) * entry_size(node));
}

static struct mapping_node *node_new(bool is_leaf, size_t *footprint)
{
	struct mapping_node *node = malloc(sizeof(*node));

	if (!node)
		return NULL;
	node->references = 1;
	node->count = 0;
	node->is_leaf = is_leaf;
	*footprint += sizeof(*node);
	return node;
}

static void node_release(struct mapping_node *node, size_t *footprint)
{
	if (!node || --node->references)
		return;
	for (unsigned i = 0; !node->is_leaf && i < node->count; i++)
		node_release(node->branches[i].child, footprint);
	*footprint -= sizeof(*node);
	free(node);
}

/* Replaces a shared node with a private copy. Returns the node, or NULL if memory ran out. */
static struct mapping_node *unshare_node(struct mapping_node **link, size_t *footprint)
{
	struct mapping_node *shared = *link;

	if (shared->references == 1)
		return shared;
	struct mapping_node *copy = node_new(shared->is_leaf, footprint);

	if (!copy)
		return NULL;
	copy->count = shared->count;
	memcpy(entry_at(copy, 0), entry_at(shared, 0), shared->count * entry_size(shared));
	for (unsigned i = 0; !copy->is_leaf && i < copy->count; i++)
		copy->branches[i].child->references++;
	shared->references--;
	return *link = copy;
}

/* Moves the upper half of a full child into a new sibling. The parent is private and has room. */
static bool split_child(struct mapping_node *parent, unsigned index, size_t *footprint)
{
	struct mapping_node *lower = unshare_node(&parent->branches[index].child, footprint);
	struct mapping_node *upper = lower ? node_new(lower->is_leaf, footprint) : NULL;

	if (!upper)
		return false;
	lower->count = upper->count = FANOUT / 2;
	memcpy(entry_at(upper, 0), entry_at(lower, FANOUT / 2), FANOUT / 2 * entry_size(lower));
	const struct branch sibling = branch_to(upper);

	parent->branches[index] = branch_to(lower);
	insert_entry(parent, index + 1, &sibling);
	return true;
}

/* The node has room. Full nodes are split on the way down, so a failure leaves a valid tree. */
static bool insert_under(struct mapping_node **link, const struct mapping *mapping,
			 size_t *footprint)
{
	struct mapping_node *node = unshare_node(link, footprint);

	if (!node)
		return false;
	unsigned index = first_above(node, mapping->start);

	if (node->is_leaf) {
		insert_entry(node, index, mapping);
		return true;
	}
	index = MIN(index, node->count - 1);
	if (node->branches[index].child->count == FANOUT) {
		if (!split_child(node, index, footprint))
			return false;
		index += node->branches[index].end <= mapping->start;
	}
	if (!insert_under(&node->branches[index].child, mapping, footprint))
		return false;
	node->branches[index] = branch_to(node->branches[index].child);
	return true;
}

/* Sets `*link` to NULL if the node becomes empty. */
static bool remove_under(struct mapping_node **link, uint64_t address, size_t *footprint)
{
	struct mapping_node *node = unshare_node(link, footprint);

	if (!node)
		return false;
	const unsigned index = first_above(node, address);

	if (!node->is_leaf && !remove_under(&node->branches[index].child, address, footprint))
		return false;
	if (node->is_leaf || !node->branches[index].child)
		remove_entry(node, index);
	else
		node->branches[index] = branch_to(node->branches[index].child);
	if (!node->count)
		node_release(take(*link), footprint);
	return true;
}

struct mapping_tree mapping_tree_copy(const struct mapping_tree *tree)
{
	if (tree->root)
		tree->root->references++;
	return *tree;
}

void mapping_tree_release(struct mapping_tree *tree, size_t *footprint)
{
	node_release(take(tree->root), footprint);
}

const struct mapping *mapping_tree_next(const struct mapping_tree *tree, uint64_t address)
{
	const struct mapping_node *node = tree->root;

	if (!node || end_at(node, node->count - 1) <= address)
		return NULL;
	while (unlikely(!node->is_leaf))
		node = node->branches[first_above(node, address)].child;
	return &node->mappings[first_above(node, address)];
}

bool mapping_tree_insert(struct mapping_tree *tree, const struct mapping *mapping,
			 size_t *footprint)
{
	if (!tree->root || tree->root->count == FANOUT) {
		struct mapping_node *root = node_new(!tree->root, footprint);

		if (!root)
			return false;
		if (tree->root)
			root->branches[root->count++] = branch_to(tree->root);
		tree->root = root;
	}
	return insert_under(&tree->root, mapping, footprint);
}

bool mapping_tree_remove(struct mapping_tree *tree, uint64_t address, size_t *footprint)
{
	return remove_under(&tree->root, address, footprint);
}
