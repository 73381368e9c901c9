/*
 * The stacks that a graph keeps, by thread and function. They only point to names and frames, and
 * their costs are fractions, since they fade. All zeros is empty. A function that returns false
 * has run out of memory.
 */
#pragma once

#include <ringtap/graph.h>

#include "profile/profile.h"

/* What is left with fewer samples than this is not shown. */
#define FADED 0.1

/* The samples of one thread that end in one branch. */
struct kept_leaf {
	uint32_t branch;
	struct ringtap_graph_thread thread;
};

struct kept_stacks {
	struct trie branches;	    /* the root's children are the thread names */
	struct intern_table labels; /* pointers to those names, and otherwise to frames */
	VECTOR(struct kept_leaf) leaves;
	struct map leaf_numbers; /* branch and tid -> index + 1 */
	VECTOR(struct ringtap_graph_thread) threads;
};

/* Stands for the callers that a stack lacks. */
extern const struct ringtap_frame cut_frame;

static inline const void *kept_label(const struct kept_stacks *kept, uint32_t label)
{
	return *(const void *const *)intern_at(&kept->labels, label);
}

/* The branch below `parent` for a thread name or a frame, or 0 if memory ran out. */
uint32_t kept_branch(struct kept_stacks *kept, uint32_t parent, const void *label);
MUST_CHECK bool kept_add(struct kept_stacks *kept, struct kept_leaf leaf);
/* Adds the stacks that pass `zoom` to `to`, with their costs multiplied by `factor`. */
MUST_CHECK bool kept_copy(struct kept_stacks *to, const struct kept_stacks *from,
			  const struct ringtap_zoom *zoom, double factor);
/* Fills `threads`. */
MUST_CHECK bool kept_sum_threads(struct kept_stacks *kept);
void kept_release(struct kept_stacks *kept);

MUST_CHECK struct ringtap_error *kept_tree(const struct kept_stacks *kept,
					   enum ringtap_tree_order order,
					   struct ringtap_tree **tree);
