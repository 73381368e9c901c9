/* The verdict on every call path and every function of a diff, and the tree that pictures draw. */
#include "compare/model.h"

static struct ringtap_change change_of(const struct diff_function *function,
				       const struct judge *judge, const struct account *account)
{
	struct ringtap_change change = judge_change(judge, account);

	change.function = function->label;
	change.binary = function->example ? function->example->example->binary : NULL;
	return change;
}

/* A function's total has each sample once, though the function may recur on the sample's path. */
static bool sum_functions(struct ringtap_diff *diff)
{
	const struct trie_node *nodes = diff->tree.trie.nodes.items;
	const size_t count = diff->tree.selves.count;
	AUTO_FREE uint32_t *unvisited = calloc(count, sizeof(*unvisited)); /* a node's next child */
	AUTO_FREE uint32_t *siblings = calloc(count, sizeof(*siblings));
	AUTO_FREE uint32_t *on_path = calloc(diff->functions.count, sizeof(*on_path));

	if (!unvisited || !siblings || !on_path)
		return false;
	for (uint32_t i = 1; i < count; i++) {
		siblings[i] = unvisited[nodes[i].parent];
		unvisited[nodes[i].parent] = i;
	}
	for (uint32_t at = 0; at || unvisited[0];) {
		uint32_t child = unvisited[at];

		if (!child) {
			on_path[nodes[at].label]--;
			at = nodes[at].parent;
			continue;
		}
		struct diff_function *function = &diff->functions.items[nodes[child].label];

		unvisited[at] = siblings[child];
		at = child;
		account_add(&function->self, &diff->tree.selves.items[at]);
		if (!on_path[nodes[at].label]++)
			account_add(&function->total, &diff->totals[at]);
	}
	return true;
}

static const struct account *compared(const struct ringtap_diff *diff,
				      const struct diff_function *function)
{
	return diff->options.by_total ? &function->total : &function->self;
}

static bool judge_functions(struct ringtap_diff *diff, struct judge judge)
{
	size_t tests = 0;

	vector_for_each(function, &diff->functions)
		tests += account_is_testable(compared(diff, function));
	diff->function_judge = judge_of_many(judge, tests);
	for (size_t i = FUNCTION_WAITING; i < diff->functions.count; i++) {
		struct diff_function *function = &diff->functions.items[i];

		function->change =
			change_of(function, &diff->function_judge, compared(diff, function));
		if (!account_is_empty(compared(diff, function)) &&
		    !vector_push(&diff->ranked, function->change))
			return false;
	}
	return true;
}

/* A path that holds the same samples as its caller's is the same test. */
static size_t count_path_tests(const struct ringtap_diff *diff)
{
	size_t tests = 0;

	for (size_t i = 1; i < diff->tree.selves.count; i++) {
		const struct account *total = &diff->totals[i];
		const struct account *above = &diff->totals[diff->tree.trie.nodes.items[i].parent];

		tests += account_is_testable(total) && memcmp(total, above, sizeof(*total)) != 0;
	}
	return tests;
}

static void describe_path(struct ringtap_diff *diff, size_t number)
{
	const struct trie_node *node = &diff->tree.trie.nodes.items[number];
	const struct diff_function *function = &diff->functions.items[node->label];
	struct diff_path *path = &diff->paths[number];

	path->change = number ? change_of(function, &diff->path_judge, &diff->totals[number])
			      : diff->total;
	path->node = (struct ringtap_node){
		.kind = !number		    ? RINGTAP_NODE_ROOT
			: function->example ? RINGTAP_NODE_FUNCTION
					    : RINGTAP_NODE_CUT,
		.name = function->label,
		.frame = function->example ? function->example->example : NULL,
		.self = diff->tree.selves.items[number].all[AFTER],
		.total = diff->totals[number].all[AFTER],
		.parent = number ? &diff->paths[node->parent].node : NULL,
	};
}

static int compare_lightest_first(const void *first, const void *second)
{
	const struct ringtap_node *a = *(const struct ringtap_node *const *)first;
	const struct ringtap_node *b = *(const struct ringtap_node *const *)second;

	return COMPARE(a->total.weight, b->total.weight) ?: strcmp(b->name, a->name);
}

static bool link_children(struct ringtap_diff *diff)
{
	AUTO_VECTOR VECTOR(struct ringtap_node *) nodes = { 0 };

	for (size_t i = 1; i < diff->tree.selves.count; i++)
		if (diff->paths[i].node.total.samples && !vector_push(&nodes, &diff->paths[i].node))
			return false;
	vector_sort(&nodes, compare_lightest_first);
	vector_for_each(node, &nodes) {
		struct ringtap_node *parent = (struct ringtap_node *)(*node)->parent;

		(*node)->next_sibling = parent->first_child;
		parent->first_child = *node;
	}
	return true;
}

bool diff_judge(struct ringtap_diff *diff)
{
	diff->totals = joint_tree_totals(&diff->tree);
	diff->paths = calloc(diff->tree.selves.count, sizeof(*diff->paths));
	if (!diff->totals || !diff->paths || !sum_functions(diff))
		return false;
	struct judge unscaled = judge_new(diff->totals, false);
	struct judge judge = judge_new(diff->totals, diff->options.by_share);

	diff->total = change_of(&diff->functions.items[FUNCTION_ROOT], &unscaled, diff->totals);
	diff->path_judge = judge_of_many(judge, count_path_tests(diff));
	for (size_t i = 0; i < diff->tree.selves.count; i++)
		describe_path(diff, i);
	return link_children(diff) && judge_functions(diff, judge);
}
