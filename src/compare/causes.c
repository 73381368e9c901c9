/*
 * The causes of a diff's changes. A call path is one if it has changed beyond noise and evenly, so
 * that no callee of it explains the change better, and if no path above it is one. A function that
 * has changed alike under its other callers is a cause in place of those. What is left goes to the
 * functions in which the samples were taken.
 */
#include <math.h>

#include "compare/model.h"

/* A function with this share of its entry point's weight holds everything, and explains nothing. */
#define EVERYTHING 0.95
/* A callee with this share of a change holds it. */
#define MOST 0.8
/* A path is uneven if this share of its weight has not changed along with it. */
#define NOTABLE 0.1

struct finding {
	uint32_t entry;	    /* the root's child above it */
	uint32_t innermost; /* the deepest node that holds most of its change */
	/* The callees that have changed as it has, and the size of the uneven ones. */
	struct account along;
	double uneven_size;
	double extremes[2]; /* the largest fall and growth below it that are not noise */
	bool is_even;
	bool is_claimed; /* its samples count for a cause */
};

/* What a function is the cause of, under whichever callers. */
struct claim {
	bool is_widespread;
	struct account account;
	uint32_t largest; /* the node with the largest change, and that node's part of `account` */
	struct account largest_part;
};

struct finder {
	struct ringtap_diff *diff;
	const struct judge *judge;
	const struct trie_node *nodes;
	struct finding *findings; /* by node */
	struct claim *claims;	  /* by function */
};

/* The change in proportion to the account's own size, from -1 to 1. */
static double ratio_of(const struct judge *judge, const struct account *account)
{
	double sum = judge_weight(judge, account, BEFORE) + judge_weight(judge, account, AFTER);

	return sum > 0 ? judge_difference(judge, account) / sum : 0;
}

/* Whether `part` has changed the same way as `model`, and in proportion at least half as much. */
static bool keeps_pace(const struct judge *judge, const struct account *part,
		       const struct account *model)
{
	double pace = ratio_of(judge, model);

	return ratio_of(judge, part) * pace >= pace * pace / 2;
}

static double size_of(const struct judge *judge, const struct account *account)
{
	return judge_weight(judge, account, BEFORE) + judge_weight(judge, account, AFTER);
}

static bool holds_most(const struct judge *judge, const struct account *part,
		       const struct account *whole)
{
	double difference = judge_difference(judge, whole);

	return judge_difference(judge, part) * difference >= MOST * difference * difference;
}

static bool is_even(const struct finder *finder, size_t node)
{
	const struct judge *judge = finder->judge;
	const struct finding *finding = &finder->findings[node];
	const struct account *total = &finder->diff->totals[node];
	struct account rest = account_without(total, &finding->along);
	double growth = finder->diff->paths[node].change.growth, size = size_of(judge, total);

	/* Where no one callee holds the change, a path explains it though a part of it lags. */
	double tolerance = finding->innermost == node ? 0.5 : NOTABLE;

	/* A fall must not hide a growth from a gate. */
	return finding->extremes[growth < 0] < (growth < 0 ? NOTABLE : 0.5) * fabs(growth) &&
	       finding->uneven_size < size / 2 &&
	       (size_of(judge, &rest) < tolerance * size || keeps_pace(judge, &rest, total));
}

static bool is_mostly_waiting(const struct account *account)
{
	return (double)account->sampled[BEFORE].weight + (double)account->sampled[AFTER].weight <
	       ((double)account->all[BEFORE].weight + (double)account->all[AFTER].weight) / 2;
}

static bool is_in_kernel(const struct finder *finder, uint32_t node)
{
	const struct ringtap_frame *frame = finder->diff->paths[node].node.frame;

	return frame && frame->flags & RINGTAP_FRAME_KERNEL;
}

/* Every wait ends in the scheduler, so it belongs to the function that entered the kernel. */
static bool enters_wait(const struct finder *finder, uint32_t node)
{
	uint32_t parent = finder->nodes[node].parent;

	return is_in_kernel(finder, node) && finder->diff->paths[parent].node.frame &&
	       !is_in_kernel(finder, parent) && is_mostly_waiting(&finder->diff->totals[node]);
}

/* Callees come before their callers. */
static void examine(struct finder *finder, uint32_t node)
{
	const struct ringtap_change *change = &finder->diff->paths[node].change;
	uint32_t parent = finder->nodes[node].parent;
	const struct account *total = &finder->diff->totals[node];
	struct finding *finding = &finder->findings[node], *above = &finder->findings[parent];

	finding->innermost = finding->innermost ?: node;
	for (size_t i = 0; i < COUNT_OF(above->extremes); i++)
		above->extremes[i] = MAX(above->extremes[i], finding->extremes[i]);
	if (change->is_noise)
		return;
	double *extreme = &above->extremes[change->growth > 0];

	*extreme = MAX(*extreme, fabs(change->growth));
	finding->is_even = is_even(finder, node);
	if (holds_most(finder->judge, total, &finder->diff->totals[parent]) &&
	    !enters_wait(finder, node))
		above->innermost = finding->innermost;
	if (!keeps_pace(finder->judge, total, &finder->diff->totals[parent]))
		return;
	account_add(&above->along, total);
	if (!finding->is_even)
		above->uneven_size += size_of(finder->judge, total);
}

static bool holds_everything(const struct finder *finder, uint32_t node)
{
	const struct account *totals = finder->diff->totals;

	return size_of(finder->judge, &totals[node]) >=
	       EVERYTHING * size_of(finder->judge, &totals[finder->findings[node].entry]);
}

static bool can_explain(const struct finder *finder, uint32_t node)
{
	return finder->findings[node].is_even && !holds_everything(finder, node);
}

/* Marks the outermost function of a path's change that has changed alike under other callers. */
static void look_elsewhere(struct finder *finder, uint32_t node)
{
	const struct ringtap_diff *diff = finder->diff;
	struct claim *outermost = NULL;

	for (uint32_t at = finder->findings[node].innermost; at >= node;
	     at = finder->nodes[at].parent) {
		uint32_t function = finder->nodes[at].label;
		const struct side_function *example = diff->functions.items[function].example;
		struct account rest =
			account_without(&diff->functions.items[function].total, &diff->totals[at]);

		/* A binary's unnamed code is many functions. */
		if (example && example->identity.name && !judge_is_noise(finder->judge, &rest) &&
		    size_of(finder->judge, &rest) >=
			    NOTABLE * size_of(finder->judge, &diff->totals[at]) &&
		    keeps_pace(finder->judge, &rest, &diff->totals[at]))
			outermost = &finder->claims[function];
	}
	if (outermost)
		outermost->is_widespread = true;
}

static void find_widespread(struct finder *finder, size_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		struct finding *finding = &finder->findings[i];
		uint32_t parent = finder->nodes[i].parent;

		finding->entry = parent ? finder->findings[parent].entry : i;
		finding->is_claimed = finder->findings[parent].is_claimed;
		if (!finding->is_claimed && can_explain(finder, i)) {
			finding->is_claimed = true;
			if (!is_mostly_waiting(&finder->diff->totals[i]))
				look_elsewhere(finder, i);
		}
	}
}

static bool leads_to_widespread(const struct finder *finder, uint32_t node)
{
	for (uint32_t at = finder->findings[node].innermost; at >= node;
	     at = finder->nodes[at].parent)
		if (finder->claims[finder->nodes[at].label].is_widespread)
			return true;
	return false;
}

static void add_to_claim(struct finder *finder, uint32_t node, const struct account *part)
{
	struct claim *claim = &finder->claims[finder->nodes[node].label];

	account_add(&claim->account, part);
	if (fabs(judge_difference(finder->judge, part)) >
	    fabs(judge_difference(finder->judge, &claim->largest_part))) {
		claim->largest = node;
		claim->largest_part = *part;
	}
}

static bool add_cause(struct finder *finder, uint32_t node, const struct account *account,
		      uint32_t innermost, bool has_path)
{
	struct ringtap_diff *diff = finder->diff;
	struct ringtap_change cause = judge_change(finder->judge, account);

	cause.function = diff->paths[node].change.function;
	cause.binary = diff->paths[node].change.binary;
	cause.path = has_path ? &diff->paths[node].node : NULL;
	cause.innermost = diff->paths[innermost].change.function;
	return cause.is_noise || vector_push(&diff->causes, cause);
}

static bool claim_paths(struct finder *finder, size_t count)
{
	const struct ringtap_diff *diff = finder->diff;
	/*
	 * By node: it lies on the way from a path that could be a cause to a widespread function.
	 */
	AUTO_FREE bool *is_passed = calloc(count, sizeof(*is_passed));

	for (uint32_t i = 1; is_passed && i < count; i++) {
		struct finding *finding = &finder->findings[i];
		uint32_t parent = finder->nodes[i].parent;

		finding->is_claimed = finder->findings[parent].is_claimed;
		if (finding->is_claimed)
			continue;
		if (finder->claims[finder->nodes[i].label].is_widespread) {
			finding->is_claimed = true;
			add_to_claim(finder, i, &diff->totals[i]);
			continue;
		}
		if (enters_wait(finder, i)) {
			finding->is_claimed = true;
			add_to_claim(finder, parent, &diff->totals[i]);
			continue;
		}
		is_passed[i] = is_passed[parent] &&
			       finder->findings[parent].innermost == finding->innermost;
		if (!is_passed[i] && can_explain(finder, i)) {
			is_passed[i] = leads_to_widespread(finder, i);
			finding->is_claimed = !is_passed[i];
		}
		if (!finding->is_claimed)
			add_to_claim(finder, i, &diff->tree.selves.items[i]);
		else if (!add_cause(finder, i, &diff->totals[i], finding->innermost, true))
			return false;
	}
	return is_passed;
}

static bool add_claim(struct finder *finder, const struct claim *claim)
{
	uint32_t node = claim->largest;
	uint32_t innermost = claim->is_widespread ? finder->findings[node].innermost : node;
	bool has_path = !claim->is_widespread &&
			holds_most(finder->judge, &claim->largest_part, &claim->account) &&
			!judge_is_noise(finder->judge, &claim->largest_part);

	return add_cause(finder, node, has_path ? &claim->largest_part : &claim->account, innermost,
			 has_path);
}

bool diff_find_causes(struct ringtap_diff *diff)
{
	const size_t count = diff->tree.selves.count;
	AUTO_FREE struct finding *findings = calloc(count, sizeof(*findings));
	AUTO_FREE struct claim *claims = calloc(diff->functions.count, sizeof(*claims));
	struct finder finder = { diff, &diff->path_judge, diff->tree.trie.nodes.items, findings,
				 claims };

	if (!findings || !claims)
		return false;
	for (size_t i = count; i-- > 1;)
		examine(&finder, (uint32_t)i);
	find_widespread(&finder, count);
	if (!claim_paths(&finder, count))
		return false;
	for (size_t i = 0; i < diff->functions.count; i++)
		if (claims[i].largest && !add_claim(&finder, &claims[i]))
			return false;
	return true;
}
