/* The call tree that holds both sides of a diff. */
#include "compare/model.h"

bool joint_tree_init(struct joint_tree *tree)
{
	return trie_init(&tree->trie) && vector_extend(&tree->selves, 1);
}

bool joint_tree_step(struct joint_tree *tree, uint32_t *node, uint32_t label)
{
	if (tree->trie.nodes.items[*node].label == label)
		return true;
	*node = trie_child(&tree->trie, *node, label);
	return *node && vector_extend(&tree->selves, tree->trie.nodes.count);
}

struct account *joint_tree_totals(const struct joint_tree *tree)
{
	struct account *totals = calloc(tree->selves.count, sizeof(*totals));

	for (size_t node = tree->selves.count; totals && node-- > 0;) {
		account_add(&totals[node], &tree->selves.items[node]);
		if (node)
			account_add(&totals[tree->trie.nodes.items[node].parent], &totals[node]);
	}
	return totals;
}

void joint_tree_replace(struct joint_tree *tree, struct joint_tree *successor)
{
	joint_tree_release(tree);
	*tree = *successor;
	*successor = (struct joint_tree){ 0 };
}

void joint_tree_release(struct joint_tree *tree)
{
	trie_release(&tree->trie);
	vector_release(&tree->selves);
}
