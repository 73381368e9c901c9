/*
 * Calls that only one side of a diff makes, around work that both do. A function may have been
 * inlined where no frame shows that, become a tail call, been renamed, or been put around others.
 * All below it would then read as new. Such a frame is dropped if the other side has its work.
 *
 * A node is *anchored* if both sides get to its function from the anchor above it, and otherwise
 * *loose*. The anchored nodes make up a skeleton, whose *links* have a weight on each side. An
 * anchor's link to FUNCTION_ROOT is the work that ends before the next anchor.
 */
#include "compare/model.h"

/* The share of a call's weight that the other side must have for it to be the same work. */
#define SAME_WORK 0.5

/* A side with less than this share of the other's weight may make the call at a rare site only. */
#define RARE 0.1

struct link {
	double direct[SIDES];
	double indirect[SIDES];	 /* through loose nodes */
	double unmatched[SIDES]; /* the part of that whose last loose node the other side lacks */
};

/* All the calls of one function below one anchor, where they are not anchored themselves. */
struct detour {
	struct account total;
	double covered;
};

struct place {
	uint32_t anchor; /* the function of the nearest anchored node, which may be this one */
	bool is_loose;
	bool is_dropped;
	double covered; /* of a loose node's weight, how much the other side has too */
	uint32_t image; /* the node that it becomes */
};

struct mover {
	struct ringtap_diff *diff;
	const struct trie_node *nodes;
	size_t count;
	struct account *totals;
	struct place *places;
	struct judge judge;
	struct ledger near;	   /* by a function and one just below it */
	struct map link_numbers;   /* two functions -> index + 1 */
	struct map detour_numbers; /* likewise */
	VECTOR(struct link) links;
	VECTOR(struct detour) detours;
	struct joint_tree tree;
};

static void mover_release(struct mover *mover)
{
	free(mover->totals);
	free(mover->places);
	ledger_release(&mover->near);
	map_release(&mover->link_numbers);
	map_release(&mover->detour_numbers);
	vector_release(&mover->links);
	vector_release(&mover->detours);
	joint_tree_release(&mover->tree);
}

static bool is_lopsided(const struct mover *mover, const struct account *account)
{
	double before = judge_weight(&mover->judge, account, BEFORE);
	double after = judge_weight(&mover->judge, account, AFTER);

	return MIN(before, after) < RARE * MAX(before, after);
}

/* The side that has most of a loose node. */
static enum side side_of(const struct mover *mover, size_t node)
{
	return judge_difference(&mover->judge, &mover->totals[node]) < 0 ? BEFORE : AFTER;
}

/*
 * A function is near its caller, its caller's caller, and the nearest caller that both sides have.
 */
static bool list_near(struct mover *mover)
{
	AUTO_FREE uint32_t *shared = calloc(mover->count, sizeof(*shared));

	for (size_t i = 1; shared && i < mover->count; i++) {
		const struct trie_node *node = &mover->nodes[i],
				       *parent = &mover->nodes[node->parent];
		const bool *is_on = mover->diff->functions.items[node->label].is_on;
		const uint32_t callers[] = { parent->label, mover->nodes[parent->parent].label,
					     shared[node->parent] };

		shared[i] = is_on[BEFORE] && is_on[AFTER] ? node->label : shared[node->parent];
		for (size_t j = 0; j < COUNT_OF(callers); j++) {
			bool is_repeated =
				j && (callers[j] == callers[0] || callers[j] == callers[j - 1]);

			if (!is_repeated &&
			    !ledger_add(&mover->near, pair_key(callers[j], node->label),
					&mover->totals[i]))
				return false;
		}
	}
	return shared;
}

/* `last` is the node through which the cost gets to the end of the link. */
static bool add_to_link(struct mover *mover, uint32_t anchor, uint32_t function,
			const struct account *account, size_t last)
{
	uint64_t key = pair_key(anchor, function);

	if (!map_number(&mover->link_numbers, key) &&
	    (!vector_extend(&mover->links, mover->links.count + 1) ||
	     !map_set_number(&mover->link_numbers, key, mover->links.count)))
		return false;
	struct link *link = &mover->links.items[map_number(&mover->link_numbers, key) - 1];

	for (enum side side = 0; side < SIDES; side++) {
		double weight = judge_weight(&mover->judge, account, side);
		bool is_indirect = mover->places[last].is_loose;

		(is_indirect ? link->indirect : link->direct)[side] += weight;
		if (is_indirect && !mover->totals[last].all[other_side(side)].samples)
			link->unmatched[side] += weight;
	}
	return true;
}

static bool weigh_links(struct mover *mover)
{
	for (size_t i = 1; i < mover->count; i++) {
		uint32_t function = mover->nodes[i].label;
		const struct place *above = &mover->places[mover->nodes[i].parent];
		struct place *place = &mover->places[i];
		const struct account *near =
			ledger_find(&mover->near, pair_key(above->anchor, function));

		place->is_loose = function >= FUNCTION_FIRST_REAL &&
				  is_lopsided(mover, &mover->totals[i]) &&
				  (!near || is_lopsided(mover, near));
		place->anchor = place->is_loose ? above->anchor : function;
		if ((!place->is_loose && !add_to_link(mover, above->anchor, function,
						      &mover->totals[i], mover->nodes[i].parent)) ||
		    !add_to_link(mover, place->anchor, FUNCTION_ROOT,
				 &mover->diff->tree.selves.items[i], i))
			return false;
	}
	return true;
}

/* The share of a side's indirect weight on a link that the other side has too. */
static double cover_of(const struct mover *mover, uint32_t anchor, uint32_t function,
		       enum side side)
{
	uintptr_t number = map_number(&mover->link_numbers, pair_key(anchor, function));
	const struct link *link = &mover->links.items[number - 1];
	enum side other = other_side(side);
	double spare = link->direct[other] - link->direct[side] +
		       (function == FUNCTION_ROOT ? 0 : link->unmatched[other]);

	return spare <= 0 ? 0 : spare >= link->indirect[side] ? 1 : spare / link->indirect[side];
}

/* A loose node's own work can hide only in an anchor of its binary that has no inlined frames. */
static double cover_of_self(const struct mover *mover, size_t node)
{
	const struct diff_function *functions = mover->diff->functions.items;
	uint32_t function = mover->nodes[node].label, anchor = mover->places[node].anchor;
	enum side side = side_of(mover, node);

	return diff_lacks_inlines(mover->diff, function, other_side(side)) &&
			       functions[function].binary[side] == functions[anchor].binary[side]
		       ? cover_of(mover, anchor, FUNCTION_ROOT, side)
		       : 0;
}

static uint64_t detour_key(const struct mover *mover, size_t node)
{
	return pair_key(mover->places[node].anchor, mover->nodes[node].label);
}

static bool weigh_detours(struct mover *mover)
{
	for (size_t i = mover->count; i-- > 1;) {
		struct place *place = &mover->places[i],
			     *above = &mover->places[mover->nodes[i].parent];
		enum side side = side_of(mover, place->is_loose ? i : mover->nodes[i].parent);
		uint64_t key = detour_key(mover, i);

		if (!place->is_loose) {
			if (above->is_loose)
				above->covered +=
					judge_weight(&mover->judge, &mover->totals[i], side) *
					cover_of(mover, above->anchor, place->anchor, side);
			continue;
		}
		place->covered +=
			judge_weight(&mover->judge, &mover->diff->tree.selves.items[i], side) *
			cover_of_self(mover, i);
		above->covered += place->covered;
		if (!map_number(&mover->detour_numbers, key) &&
		    (!vector_extend(&mover->detours, mover->detours.count + 1) ||
		     !map_set_number(&mover->detour_numbers, key, mover->detours.count)))
			return false;
		struct detour *detour =
			&mover->detours.items[map_number(&mover->detour_numbers, key) - 1];

		account_add(&detour->total, &mover->totals[i]);
		detour->covered += place->covered;
	}
	return true;
}

/* The weight of a loose node's detour if that is the same work on both sides, or else 0. */
static double moved_weight(const struct mover *mover, size_t node)
{
	uintptr_t number = map_number(&mover->detour_numbers, detour_key(mover, node));
	const struct detour *detour = &mover->detours.items[number - 1];
	double weight = judge_weight(&mover->judge, &detour->total, side_of(mover, node));

	return account_is_testable(&detour->total) && detour->covered >= SAME_WORK * weight ? weight
											    : 0;
}

/* Sets `heaviest` to a node of the largest detour that is dropped, if any is. */
static bool rebuild(struct mover *mover, size_t *heaviest)
{
	const struct account *selves = mover->diff->tree.selves.items;
	double most = 0;

	mover->tree.selves.items[0] = selves[0];
	for (size_t i = 1; i < mover->count; i++) {
		const struct place *above = &mover->places[mover->nodes[i].parent];
		struct place *place = &mover->places[i];
		double moved = place->is_loose && (!above->is_loose || above->is_dropped)
				       ? moved_weight(mover, i)
				       : 0;
		uint32_t image = above->image;

		place->is_dropped = moved > 0;
		if (moved > most) {
			most = moved;
			*heaviest = i;
		}
		/*
		 * A dropped frame keeps its own work, unless the other side has that in the anchor.
		 */
		if ((!place->is_dropped || cover_of_self(mover, i) < SAME_WORK) &&
		    !joint_tree_step(&mover->tree, &image, mover->nodes[i].label))
			return false;
		place->image = place->is_dropped ? above->image : image;
		account_add(&mover->tree.selves.items[image], &selves[i]);
	}
	return true;
}

bool diff_fold_moves(struct ringtap_diff *diff)
{
	size_t heaviest = 0;
	AUTO(mover_release)
	struct mover mover = {
		.diff = diff,
		.nodes = diff->tree.trie.nodes.items,
		.count = diff->tree.selves.count,
		.totals = joint_tree_totals(&diff->tree),
		.places = calloc(diff->tree.selves.count, sizeof(struct place)),
	};

	if (!mover.totals || !mover.places || !joint_tree_init(&mover.tree))
		return false;
	mover.judge = judge_new(&mover.totals[0], diff->options.by_share);
	if (!list_near(&mover) || !weigh_links(&mover) || !weigh_detours(&mover) ||
	    !rebuild(&mover, &heaviest))
		return false;
	if (heaviest && !judge_is_noise(&mover.judge, &mover.totals[heaviest]) &&
	    !diff_note(diff, "moved", "Left out",
		       "calls that only one recording has around work that both do, such as %s",
		       diff->functions.items[mover.nodes[heaviest].label].label))
		return false;
	joint_tree_replace(&diff->tree, &mover.tree);
	return true;
}
