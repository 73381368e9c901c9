/* The call tree of a graph's stacks. */
#include "profile/kept_stacks.h"
#include "profile/tree.h"

struct fraction {
	double samples;
	double weight;
};

struct sums {
	struct fraction self;
	struct fraction total;
};

static uint64_t rounded(double value)
{
	return value < (double)UINT64_MAX ? (uint64_t)(value + 0.5) : UINT64_MAX;
}

static struct ringtap_cost cost_of(struct fraction fraction)
{
	return (struct ringtap_cost){ rounded(fraction.samples), rounded(fraction.weight) };
}

static void fraction_add(struct fraction *sum, struct fraction part)
{
	sum->samples += part.samples;
	sum->weight += part.weight;
}

static void describe(const struct kept_stacks *kept, const struct trie_node *branch,
		     struct ringtap_node *node)
{
	const void *label = kept_label(kept, branch->label);

	if (!branch->parent) {
		node->kind = RINGTAP_NODE_COMM;
		node->name = label;
	} else if (label == &cut_frame) {
		node->kind = RINGTAP_NODE_CUT;
		node->name = cut_frame.function;
	} else {
		node->kind = RINGTAP_NODE_FUNCTION;
		node->frame = label;
		node->name = node->frame->function;
	}
}

static bool make_nodes(struct ringtap_tree *tree, const struct kept_stacks *kept)
{
	const struct trie_node *branches = kept->branches.nodes.items;

	tree->count = kept->branches.nodes.count ?: 1;

	AUTO_FREE struct sums *sums = calloc(tree->count, sizeof(*sums));

	if (!sums || !(tree->nodes = calloc(tree->count, sizeof(*tree->nodes))))
		return false;
	vector_for_each(leaf, &kept->leaves)
		fraction_add(&sums[leaf->branch].self,
			     (struct fraction){ leaf->thread.samples, leaf->thread.weight });
	for (size_t i = tree->count - 1; i > 0; i--) {
		struct ringtap_node *node = &tree->nodes[i],
				    *parent = &tree->nodes[branches[i].parent];

		fraction_add(&sums[i].total, sums[i].self);
		fraction_add(&sums[branches[i].parent].total, sums[i].total);
		if (sums[i].total.samples < FADED)
			continue;
		describe(kept, &branches[i], node);
		node->self = cost_of(sums[i].self);
		node->total = cost_of(sums[i].total);
		node->parent = parent;
		node->next_sibling = parent->first_child;
		parent->first_child = node;
	}
	tree->nodes->kind = RINGTAP_NODE_ROOT;
	tree->nodes->name = "all";
	tree->nodes->total = cost_of(sums->total);
	return tree_sort_children(tree);
}

static struct ringtap_error *reverse(struct kept_stacks *to, const struct kept_stacks *from)
{
	const struct trie_node *branches = from->branches.nodes.items;

	vector_for_each(leaf, &from->leaves) {
		uint32_t end = kept_branch(to, 0, leaf->thread.comm);

		for (uint32_t i = leaf->branch; end && branches[i].parent; i = branches[i].parent)
			end = kept_branch(to, end, kept_label(from, branches[i].label));
		if (!end || !kept_add(to, (struct kept_leaf){ end, leaf->thread }))
			return error_no_memory();
		if (!tree_has_room(&to->branches, from->leaves.count))
			return error_too_many_nodes();
	}
	return NULL;
}

struct ringtap_error *kept_tree(const struct kept_stacks *kept, enum ringtap_tree_order order,
				struct ringtap_tree **tree)
{
	AUTO(kept_release) struct kept_stacks reversed = { 0 };
	const bool reverses = order == RINGTAP_TREE_CALLEES_FIRST;
	struct ringtap_error *error = reverses ? reverse(&reversed, kept) : NULL;

	if (error)
		return error;
	struct ringtap_tree *made = calloc(1, sizeof(*made));

	if (!made || !make_nodes(made, reverses ? &reversed : kept)) {
		ringtap_tree_free(made);
		return error_no_memory();
	}
	*tree = made;
	return NULL;
}
