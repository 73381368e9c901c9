#include "profile/merged.h"

#include "profile/graft.h"

struct builder {
	struct merged *merged;
	struct graft graft;
};

static void builder_release(struct builder *builder)
{
	graft_release(&builder->graft);
}

void merged_release(struct merged *merged)
{
	groups_release(&merged->groups);
	trie_release(&merged->branches);
	vector_release(&merged->leaves);
}

static bool repeats_unnamed_kernel(const struct builder *builder, uint32_t node, uint32_t group)
{
	const struct trie_node *branch = &builder->merged->branches.nodes.items[node];

	return branch->parent && branch->label == group &&
	       groups_counts_once(&builder->merged->groups, group);
}

/* This and the next two return the branch that they reach, or 0 if memory ran out. */
static uint32_t add_location(struct builder *builder, uint32_t node, uint32_t location,
			     bool callers_first)
{
	struct grouped groups = groups_find(&builder->merged->groups, location);

	for (uint32_t i = 0; node && i < groups.count; i++) {
		uint32_t group = groups.items[callers_first ? groups.count - 1 - i : i];

		if (!repeats_unnamed_kernel(builder, node, group))
			node = trie_child(&builder->merged->branches, node, group);
	}
	return groups.count ? node : 0;
}

static uint32_t add_callee(void *builder, uint32_t node, uint32_t location)
{
	return add_location(builder, node, location, true);
}

static uint32_t add_bucket(struct builder *builder, const struct bucket *bucket,
			   enum ringtap_tree_order order)
{
	const struct trie_node *stacks = builder->merged->profile->stacks.nodes.items;
	bool is_cut = bucket->attributes->status == RINGTAP_STACK_CUT;
	const char *comm = bucket->attributes->comm;
	uint32_t node = 0, comm_number;

	if (intern(&builder->merged->profile->comms, comm, strlen(comm), &comm_number))
		node = trie_child(&builder->merged->branches, 0, comm_number);
	if (order == RINGTAP_TREE_CALLEES_FIRST)
		for (uint32_t stack = bucket->stack; node && stack; stack = stacks[stack].parent)
			node = add_location(builder, node, stacks[stack].label, false);
	if (node && is_cut)
		node = trie_child(&builder->merged->branches, node, LABEL_CUT);
	if (node && order == RINGTAP_TREE_CALLERS_FIRST)
		node = graft_stack(&builder->graft, node, bucket->stack, add_callee, builder);
	return node;
}

bool merged_build(struct merged *merged, struct ringtap_profile *profile, uint32_t event,
		  enum ringtap_tree_order order)
{
	AUTO(builder_release) struct builder builder = { .merged = merged };

	merged->profile = profile;
	merged->groups =
		(struct groups){ .symbolizer = profile->symbolizer, .keys = RINGTAP_KEY_FUNCTION };
	if (!graft_init(&builder.graft, &profile->stacks) || !trie_init(&merged->branches) ||
	    !vector_extend(&merged->leaves, profile->buckets.count))
		return false;
	for (size_t i = 0; i < profile->buckets.count; i++) {
		const struct bucket *bucket = &profile->buckets.items[i];

		if (bucket_is_of(bucket, event) &&
		    (!(merged->leaves.items[i] = add_bucket(&builder, bucket, order)) ||
		     !profile_has_room(profile, &merged->branches)))
			return false;
	}
	return true;
}

void merged_describe(const struct merged *merged, const struct trie_node *branch,
		     struct ringtap_node *node)
{
	if (!branch->parent) {
		node->kind = RINGTAP_NODE_COMM;
		node->name = intern_at(&merged->profile->comms, branch->label);
	} else if (branch->label == LABEL_CUT) {
		node->kind = RINGTAP_NODE_CUT;
		node->name = "[cut]";
	} else {
		node->kind = RINGTAP_NODE_FUNCTION;
		node->frame = merged->groups.examples.items[branch->label];
		node->name = node->frame->function;
	}
}
