/* Call trees as the caller gets them: linked nodes with their costs, the heaviest first. */
#include "profile/tree.h"

static int compare_nodes(const void *first, const void *second)
{
	const struct ringtap_node *a = *(const struct ringtap_node *const *)first;
	const struct ringtap_node *b = *(const struct ringtap_node *const *)second;

	return COMPARE(b->total.weight, a->total.weight) ?: strcmp(a->name, b->name);
}

bool tree_sort_children(struct ringtap_tree *tree)
{
	AUTO_VECTOR VECTOR(struct ringtap_node *) children = { 0 };

	for (size_t i = 0; i < tree->count; i++) {
		const struct ringtap_node **link = &tree->nodes[i].first_child;

		if (!*link || !(*link)->next_sibling)
			continue;
		children.count = 0;
		for (const struct ringtap_node *child = *link; child; child = child->next_sibling)
			if (!vector_push(&children, (struct ringtap_node *)child))
				return false;
		vector_sort(&children, compare_nodes);
		vector_for_each(child, &children) {
			*link = *child;
			link = &(*child)->next_sibling;
		}
		*link = NULL;
	}
	return true;
}

bool tree_make_nodes(struct ringtap_tree *tree, const struct merged *merged)
{
	const struct trie_node *branches = merged->branches.nodes.items;

	tree->count = merged->branches.nodes.count;
	if (!(tree->nodes = calloc(tree->count, sizeof(*tree->nodes))))
		return false;
	tree->nodes[0] = (struct ringtap_node){ .kind = RINGTAP_NODE_ROOT, .name = "all" };
	for (size_t i = 0; i < merged->leaves.count; i++)
		if (merged->leaves.items[i])
			cost_add(&tree->nodes[merged->leaves.items[i]].self,
				 merged->profile->buckets.items[i].cost);
	for (size_t i = tree->count - 1; i > 0; i--) {
		struct ringtap_node *node = &tree->nodes[i],
				    *parent = &tree->nodes[branches[i].parent];

		merged_describe(merged, &branches[i], node);
		cost_add(&node->total, node->self);
		cost_add(&parent->total, node->total);
		node->parent = parent;
		node->next_sibling = parent->first_child;
		parent->first_child = node;
	}
	return tree_sort_children(tree);
}

struct ringtap_error *ringtap_tree_new(struct ringtap_profile *profile, uint32_t event,
				       enum ringtap_tree_order order, struct ringtap_tree **tree)
{
	AUTO(merged_release) struct merged merged = { 0 };
	struct ringtap_error *error = profile_check(profile, event);

	if (error)
		return error;
	struct ringtap_tree *made = calloc(1, sizeof(*made));

	if (!made || !merged_build(&merged, profile, event, order) ||
	    !tree_make_nodes(made, &merged)) {
		ringtap_tree_free(made);
		return profile_failure(profile);
	}
	*tree = made;
	return NULL;
}

void ringtap_tree_free(struct ringtap_tree *tree)
{
	if (tree)
		free(tree->nodes);
	free(tree);
}

const struct ringtap_node *ringtap_tree_root(const struct ringtap_tree *tree)
{
	return tree->nodes;
}
