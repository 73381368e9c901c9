/*
 * Cut stacks in a diff. A stack that is whole on one side and cut on the other, or cut at another
 * frame, would read as one path that is gone and one that is new. So a function whose stacks begin
 * at other frames on the two sides loses its callers on both.
 */
#include <math.h>

#include "compare/model.h"

/* The share of all weight whose stacks must begin elsewhere, before any function loses callers. */
#define NOTABLE_SHIFT 0.01
/* The share of a function's own weight, likewise. */
#define NOTABLE_SHIFT_OF_FUNCTION 0.05

struct levelling {
	uint32_t *tops;		/* by node: the function below [cut]; 0 in a whole stack */
	struct ledger by_top;	/* the key is a top */
	struct ledger by_ends;	/* the key is an innermost function and a top */
	struct account *selves; /* by function */
	double *shifts;		/* by function: the share of its weight that begins elsewhere */
	uint32_t *images;	/* by node: the node that it becomes in `tree` */
	struct joint_tree tree;
};

static void levelling_release(struct levelling *levelling)
{
	free(levelling->tops);
	ledger_release(&levelling->by_top);
	ledger_release(&levelling->by_ends);
	free(levelling->selves);
	free(levelling->shifts);
	free(levelling->images);
	joint_tree_release(&levelling->tree);
}

static bool sum_by_ends(struct levelling *levelling, const struct joint_tree *tree,
			struct account *whole)
{
	const struct trie_node *nodes = tree->trie.nodes.items;

	for (size_t i = 1; i < tree->selves.count; i++) {
		const struct account *self = &tree->selves.items[i];
		uint32_t parent = nodes[i].parent;
		uint32_t top = nodes[parent].label == FUNCTION_CUT ? nodes[i].label
								   : levelling->tops[parent];

		levelling->tops[i] = top;
		if (account_is_empty(self))
			continue;
		account_add(whole, self);
		account_add(&levelling->selves[nodes[i].label], self);
		if (!ledger_add(&levelling->by_top, top, self) ||
		    !ledger_add(&levelling->by_ends, pair_key(nodes[i].label, top), self))
			return false;
	}
	return true;
}

static bool sides_are_cut_alike(const struct levelling *levelling, const struct account *whole)
{
	struct judge judge =
		judge_of_many(judge_new(whole, true), levelling->by_top.accounts.count);

	vector_for_each(account, &levelling->by_top.accounts) {
		struct ringtap_change change = judge_change(&judge, account);

		if (!change.is_noise && fabs(change.growth) > NOTABLE_SHIFT)
			return false;
	}
	return true;
}

static void find_shifts(struct levelling *levelling)
{
	map_for_each(slot, &levelling->by_ends.numbers) {
		uint32_t function = (uint32_t)(slot->key >> 32);
		struct judge judge = judge_new(&levelling->selves[function], true);
		const struct account *part = &levelling->by_ends.accounts.items[slot->number - 1];

		levelling->shifts[function] += fabs(judge_change(&judge, part).growth) / 2;
	}
}

static bool rebuild(struct ringtap_diff *diff, struct levelling *levelling)
{
	const struct joint_tree *old = &diff->tree;
	struct joint_tree *tree = &levelling->tree;
	size_t levelled = 0;

	if (!joint_tree_init(tree))
		return false;
	tree->selves.items[0] = old->selves.items[0];
	for (size_t i = 1; i < old->selves.count; i++) {
		const struct trie_node *node = &old->trie.nodes.items[i];
		uint32_t image = levelling->images[node->parent];

		if (!joint_tree_step(tree, &image, node->label))
			return false;
		levelling->images[i] = image;
		if (levelling->shifts[node->label] > NOTABLE_SHIFT_OF_FUNCTION) {
			levelled++;
			image = 0;
			if (!joint_tree_step(tree, &image, FUNCTION_CUT) ||
			    !joint_tree_step(tree, &image, node->label))
				return false;
		}
		account_add(&tree->selves.items[image], &old->selves.items[i]);
	}
	joint_tree_replace(&diff->tree, tree);
	return !levelled ||
	       diff_note(diff, "cut", "Left out",
			 "the callers of functions whose stacks are cut differently in the two");
}

bool diff_level_cuts(struct ringtap_diff *diff)
{
	struct account whole = { 0 };
	AUTO(levelling_release)
	struct levelling levelling = {
		.tops = calloc(diff->tree.selves.count, sizeof(uint32_t)),
		.images = calloc(diff->tree.selves.count, sizeof(uint32_t)),
		.selves = calloc(diff->functions.count, sizeof(struct account)),
		.shifts = calloc(diff->functions.count, sizeof(double)),
	};

	if (!levelling.tops || !levelling.images || !levelling.selves || !levelling.shifts ||
	    !sum_by_ends(&levelling, &diff->tree, &whole))
		return false;
	if (sides_are_cut_alike(&levelling, &whole))
		return true;
	find_shifts(&levelling);
	return rebuild(diff, &levelling);
}
