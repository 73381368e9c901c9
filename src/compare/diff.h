/* What exports need of a diff. */
#pragma once

#include <ringtap/diff.h>

/* A node of a diff's call tree. The node's own costs are those of the later profile. */
struct diff_path {
	struct ringtap_node node;
	struct ringtap_change change; /* with all that it calls */
};

/* The tree has all threads together. Paths that the later profile lacks are nobody's children. */
const struct ringtap_node *diff_root(const struct ringtap_diff *diff);
const struct ringtap_diff_options *diff_options(const struct ringtap_diff *diff);

/* The node is one of diff_root()'s tree. */
static inline const struct ringtap_change *diff_change_of(const struct ringtap_node *node)
{
	return &((const struct diff_path *)node)->change;
}

/* The growth as a fraction of the change's own earlier weight, which is not 0. */
static inline double diff_own_growth(const struct ringtap_diff *diff,
				     const struct ringtap_change *change)
{
	return change->growth * (double)ringtap_diff_total(diff)->before.weight /
	       (double)change->before.weight;
}
