/* The stacks of both sides of a diff, without the frames that only one of them could have. */
#include "compare/model.h"
#include "profile/graft.h"

/* Until inlined frames are settled, a label is a function with this mark or without. */
#define LABEL_INLINED (UINT32_C(1) << 31)

/* So many callers in a row may be calls on one side and inlined, unseen, on the other. */
enum {
	MOST_UNSEEN = 8
};

/* What a side's stacks hold, for its samples or for its waits. */
struct reach {
	bool has_any;
	bool has_stacks;
	bool has_kernel_frames;
};

struct gatherer {
	struct ringtap_diff *diff;
	enum side side;
	struct graft graft;
	bool without_stacks;
	bool without_kernel_frames;
};

static void gatherer_release(struct gatherer *gatherer)
{
	graft_release(&gatherer->graft);
}

/* Nodes count from 1 here, since a graft takes 0 for a failure. */
static uint32_t add_location(void *context, uint32_t node, uint32_t location)
{
	struct gatherer *gatherer = context;
	struct ringtap_diff *diff = gatherer->diff;
	struct diff_side *side = &diff->sides[gatherer->side];
	struct frames frames = profile_frames(side->profile, location);
	uint32_t at = node - 1;

	if (gatherer->without_kernel_frames && frames.items->flags & RINGTAP_FRAME_KERNEL)
		return node;
	for (uint32_t i = frames.count; i-- > 0;) {
		uintptr_t member = map_number(&side->functions, (uintptr_t)&frames.items[i]);
		uint32_t label = diff->side_functions.items[member - 1].function;

		if (frames.items[i].flags & RINGTAP_FRAME_INLINED)
			label |= LABEL_INLINED;
		if (!joint_tree_step(&diff->tree, &at, label))
			return 0;
	}
	return at + 1;
}

static bool add_bucket(struct gatherer *gatherer, const struct bucket *bucket)
{
	struct joint_tree *tree = &gatherer->diff->tree;
	const struct attributes *attributes = bucket->attributes;
	uint32_t node = 0;

	if (!gatherer->without_stacks) {
		if (attributes->status == RINGTAP_STACK_CUT &&
		    !joint_tree_step(tree, &node, FUNCTION_CUT))
			return false;
		node = graft_stack(&gatherer->graft, node + 1, bucket->stack, add_location,
				   gatherer) -
		       1;
	} else if (!attributes->is_wait) {
		node = add_location(gatherer, 1,
				    gatherer->graft.stacks->nodes.items[bucket->stack].label) -
		       1;
	}
	if (node == NO_NUMBER ||
	    (!node && attributes->is_wait && !joint_tree_step(tree, &node, FUNCTION_WAITING)))
		return false;
	cost_add(&tree->selves.items[node].all[gatherer->side], bucket->cost);
	if (!attributes->is_wait)
		cost_add(&tree->selves.items[node].sampled[gatherer->side], bucket->cost);
	return true;
}

static bool takes(const struct ringtap_diff *diff, enum side side, const struct bucket *bucket,
		  bool waits)
{
	return !!bucket->attributes->is_wait == waits && diff_counts_bucket(diff, side, bucket);
}

static struct reach reach_of(const struct ringtap_diff *diff, enum side side, bool waits)
{
	const struct ringtap_profile *profile = diff->sides[side].profile;
	struct reach reach = { 0 };

	vector_for_each(bucket, &profile->buckets) {
		if (!takes(diff, side, bucket, waits))
			continue;
		uint32_t location = profile->stacks.nodes.items[bucket->stack].label;

		reach.has_any = true;
		reach.has_stacks |= bucket->attributes->status != RINGTAP_STACK_NONE;
		reach.has_kernel_frames |=
			symbolizer_locations(profile->symbolizer)->all.items[location].in_kernel;
	}
	return reach;
}

static bool gather(struct ringtap_diff *diff, bool waits)
{
	struct reach before = reach_of(diff, BEFORE, waits), after = reach_of(diff, AFTER, waits);
	bool both = before.has_any && after.has_any;
	bool without_stacks = both && before.has_stacks != after.has_stacks;

	for (enum side side = 0; side < SIDES; side++) {
		struct ringtap_profile *profile = diff->sides[side].profile;
		/* Every wait is in the kernel, so a side whose waits are not could not look. */
		AUTO(gatherer_release)
		struct gatherer gatherer = {
			.diff = diff,
			.side = side,
			.without_stacks = without_stacks,
			.without_kernel_frames =
				waits && both &&
				before.has_kernel_frames != after.has_kernel_frames,
		};

		if (!graft_init(&gatherer.graft, &profile->stacks))
			return false;
		vector_for_each(bucket, &profile->buckets)
			if (takes(diff, side, bucket, waits) && !add_bucket(&gatherer, bucket))
				return false;
	}
	return !without_stacks ||
	       diff_note(diff, "stacks", "Left out", "%s, which the %s recording lacks",
			 waits ? "the stacks of waits" : "stacks",
			 side_name(before.has_stacks ? AFTER : BEFORE));
}

struct settling {
	struct joint_tree tree;
	struct account *totals;
	uint32_t *images; /* by node: the node that it becomes in `tree` */
	struct map calls; /* a caller and a callee that is not inlined -> a bit for each side */
	struct map barer; /* the binaries for whose sake frames were dropped */
};

static void settling_release(struct settling *settling)
{
	joint_tree_release(&settling->tree);
	free(settling->totals);
	free(settling->images);
	map_release(&settling->calls);
	map_release(&settling->barer);
}

/* A call from an inlined frame counts for the function that holds that frame. */
static bool list_calls(struct settling *settling, const struct trie *trie)
{
	AUTO_FREE uint32_t *holders = calloc(trie->nodes.count, sizeof(*holders));

	for (size_t i = 1; holders && i < trie->nodes.count; i++) {
		const struct trie_node *node = &trie->nodes.items[i];
		const struct ringtap_cost *costs = settling->totals[i].all;
		uint64_t key = pair_key(holders[node->parent], node->label);

		holders[i] = node->label & LABEL_INLINED ? holders[node->parent] : node->label;
		if (!(node->label & LABEL_INLINED) &&
		    !map_set_number(&settling->calls, key,
				    map_number(&settling->calls, key) |
					    (costs[BEFORE].samples ? 1U << BEFORE : 0) |
					    (costs[AFTER].samples ? 1U << AFTER : 0)))
			return false;
	}
	return holders;
}

/* The nearest function, from a settled node up, that the side has. The side may have inlined
 * others. */
static uint32_t caller_on(const struct ringtap_diff *diff, const struct settling *settling,
			  uint32_t node, enum side side)
{
	const struct trie_node *nodes = settling->tree.trie.nodes.items;

	for (int i = 0; i < MOST_UNSEEN && !diff->functions.items[nodes[node].label].is_on[side];
	     i++)
		node = nodes[node].parent;
	return nodes[node].label;
}

/* An inlined frame that a side could not show stays only where that side alone makes it a call. */
static bool settle_node(struct ringtap_diff *diff, struct settling *settling, uint32_t number)
{
	const struct trie_node *node = &diff->tree.trie.nodes.items[number];
	uint32_t function = node->label & ~LABEL_INLINED, *image = &settling->images[number];

	*image = settling->images[node->parent];
	for (enum side side = 0; side < SIDES && node->label & LABEL_INLINED; side++)
		if (diff_lacks_inlines(diff, function, side) &&
		    map_number(&settling->calls, pair_key(caller_on(diff, settling, *image, side),
							  function)) != 1U << side)
			return map_set_number(&settling->barer,
					      diff->functions.items[function].binary[side], 1);
	return joint_tree_step(&settling->tree, image, function);
}

static bool settle_inlines(struct ringtap_diff *diff)
{
	const struct joint_tree *old = &diff->tree;
	AUTO(settling_release)
	struct settling settling = { .totals = joint_tree_totals(old),
				     .images = calloc(old->selves.count, sizeof(uint32_t)) };

	if (!settling.totals || !settling.images || !joint_tree_init(&settling.tree) ||
	    !list_calls(&settling, &old->trie))
		return false;
	for (uint32_t node = 0; node < old->selves.count; node++) {
		if (node && !settle_node(diff, &settling, node))
			return false;
		account_add(&settling.tree.selves.items[settling.images[node]],
			    &old->selves.items[node]);
	}
	joint_tree_replace(&diff->tree, &settling.tree);
	for (uint32_t i = 0; i < diff->binaries.count; i++) {
		const struct side_binary *binary = &diff->binaries.items[i];

		if (map_number(&settling.barer, i) && !binary->lacks_names &&
		    !diff_note(diff, "inlined", "Left out",
			       "inlined frames in %s, which the %s recording lacks",
			       binary->example->binary, side_name(binary->side)))
			return false;
	}
	return true;
}

bool diff_gather_stacks(struct ringtap_diff *diff)
{
	return joint_tree_init(&diff->tree) && gather(diff, false) && gather(diff, true) &&
	       settle_inlines(diff);
}
