/* A call tree cut down for reading: see ringtap_tree_outline(). */
#include "profile/profile.h"

/* A node of the tree, and the number of calls of its function in a row that end in it. */
struct member {
	const struct ringtap_node *node;
	size_t recursion;
};

/* A line that is yet to be visited, and the run of members that it merges. */
struct branch {
	struct ringtap_outline_line line;
	size_t first;
	size_t count;
};

/* The stack of branches stands in for recursion, since a tree can be thousands of levels deep. */
struct walk {
	struct ringtap_cost whole;
	double limit;
	struct member *members;
	size_t member_count;
	struct branch *branches;
	size_t branch_count;
};

static size_t count_nodes(const struct ringtap_node *root)
{
	const struct ringtap_node *node = root;

	for (size_t count = 1;; count++) {
		if (node->first_child) {
			node = node->first_child;
			continue;
		}
		while (node != root && !node->next_sibling)
			node = node->parent;
		if (node == root)
			return count;
		node = node->next_sibling;
	}
}

static int compare_nodes(const struct ringtap_node *a, const struct ringtap_node *b)
{
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;

	int order = strcmp(a->name, b->name);

	return order || !a->frame || !b->frame ? order : strcmp(a->frame->path, b->frame->path);
}

static int by_function(const void *a, const void *b)
{
	return compare_nodes(((const struct member *)a)->node, ((const struct member *)b)->node);
}

/* The heaviest comes last, and so leaves the stack first. */
static int by_rising_total(const void *left, const void *right)
{
	const struct ringtap_outline_line *a = &((const struct branch *)left)->line;
	const struct ringtap_outline_line *b = &((const struct branch *)right)->line;

	if (a->total.weight != b->total.weight)
		return a->total.weight < b->total.weight ? -1 : 1;
	return compare_nodes(b->node, a->node);
}

static void add_children(struct walk *walk, struct ringtap_outline_line *line, struct member parent)
{
	cost_add(&line->self, parent.node->self);
	if (parent.recursion > line->recursion)
		line->recursion = parent.recursion;
	for (const struct ringtap_node *child = parent.node->first_child; child;
	     child = child->next_sibling) {
		bool recurses = !compare_nodes(child, parent.node);

		walk->members[walk->member_count++] =
			(struct member){ child, recurses ? parent.recursion + 1 : 1 };
	}
}

/* Completes the branch's line, and appends the other functions that it leads to as members. */
static void gather_children(struct walk *walk, struct branch *branch)
{
	size_t next = walk->member_count;

	for (size_t i = branch->first, end = i + branch->count; i < end; i++)
		add_children(walk, &branch->line, walk->members[i]);
	while (next < walk->member_count) {
		struct member member = walk->members[next];

		if (member.recursion == 1) {
			next++;
			continue;
		}
		walk->members[next] = walk->members[--walk->member_count];
		add_children(walk, &branch->line, member);
	}
}

/* Pushes a branch for each function among the members from `next` on. Returns the small ones. */
static struct ringtap_outline_line push_branches(struct walk *walk, size_t next)
{
	struct ringtap_outline_line small = { 0 };

	qsort(walk->members + next, walk->member_count - next, sizeof(*walk->members), by_function);
	while (next < walk->member_count) {
		struct branch branch = { .line = { .node = walk->members[next].node },
					 .first = next };

		do {
			cost_add(&branch.line.total, walk->members[next++].node->total);
			branch.count++;
		} while (next < walk->member_count &&
			 !compare_nodes(branch.line.node, walk->members[next].node));

		if (ringtap_cost_percent(branch.line.total, walk->whole) >= walk->limit) {
			walk->branches[walk->branch_count++] = branch;
		} else {
			cost_add(&small.total, branch.line.total);
			small.folded++;
		}
	}
	return small;
}

static void expand(struct walk *walk, struct branch *parent)
{
	size_t first_member = walk->member_count;
	size_t first_branch = walk->branch_count;
	struct branch *children = walk->branches + first_branch;
	bool is_root = parent->line.node->kind == RINGTAP_NODE_ROOT;

	gather_children(walk, parent);

	struct ringtap_outline_line small = push_branches(walk, first_member);
	size_t count = walk->branch_count - first_branch;

	qsort(children, count, sizeof(*children), by_rising_total);
	/* Small branches get a line only in a list that is there anyway. */
	if (small.folded && (count > 1 || is_root) &&
	    ringtap_cost_percent(small.total, walk->whole) >= walk->limit) {
		memmove(children + 1, children, count++ * sizeof(*children));
		children[0] = (struct branch){ .line = small };
		walk->branch_count++;
	}
	for (size_t i = 0; i < count; i++) {
		struct ringtap_outline_line *line = &children[i].line;

		line->opens_branch = count > 1 && !is_root;
		line->parent_total = parent->line.total;
		line->is_last_branch = i == 0;
		line->level = parent->line.level + line->opens_branch;
	}
}

struct ringtap_error *ringtap_tree_outline(const struct ringtap_tree *tree, double limit,
					   ringtap_outline_fn *visit, void *context)
{
	const struct ringtap_node *root = ringtap_tree_root(tree);
	/* A node becomes a member at most once, and each branch stands for nodes of its own. */
	size_t nodes = count_nodes(root);
	struct walk walk = {
		.whole = root->total,
		.limit = limit,
		.members = calloc(nodes, sizeof(*walk.members)),
		.branches = calloc(nodes, sizeof(*walk.branches)),
	};
	bool has_memory = walk.members && walk.branches;

	if (has_memory) {
		struct branch trunk = { .line = { .node = root, .total = root->total },
					.count = 1 };

		walk.members[walk.member_count++] = (struct member){ root, 1 };
		expand(&walk, &trunk);
	}
	while (walk.branch_count) {
		struct branch branch = walk.branches[--walk.branch_count];

		if (branch.line.node)
			expand(&walk, &branch);
		visit(context, &branch.line);
	}
	free(walk.members);
	free(walk.branches);
	return has_memory ? NULL : error_no_memory();
}
