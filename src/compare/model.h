/*
 * The inside of a diff. ringtap_diff_new() takes the steps below in their order. Each returns false
 * if memory ran out.
 */
#pragma once

#include "compare/diff.h"
#include "compare/noise.h"

#define NO_NUMBER UINT32_MAX

/* A number of things, and how many of them have no name. */
struct naming {
	double all;
	double unnamed;
};

/* One binary of one side. */
struct side_binary {
	const struct ringtap_frame *example;
	enum side side;
	uint32_t partner; /* the other side's binary that stands for it, or NO_NUMBER */
	bool is_program;  /* a thread that ran it is named after it */
	bool lacks_inlines;
	bool lacks_names; /* many more than its partner does */
	bool knows_files; /* of its file-local functions */
	struct naming locations;
	struct naming samples; /* that were taken in it */
};

/* One function of one side. */
struct side_function {
	const struct ringtap_frame *example;
	struct ringtap_function identity; /* all NULL for a binary's unnamed code */
	uint32_t binary;
	uint32_t function; /* the diff's, or 0 until it is matched */
};

/* The diff's functions are numbered, and these come first. */
enum {
	FUNCTION_ROOT,
	FUNCTION_CUT,
	FUNCTION_WAITING, /* stands for the stacks of waits, where one side has none */
	FUNCTION_FIRST_REAL
};

struct diff_function {
	const char *label;
	const struct side_function *example; /* NULL for those above */
	uint32_t binary[SIDES];		     /* NO_NUMBER for a side that lacks its binary */
	bool is_on[SIDES];
	struct account self;
	struct account total;
	struct ringtap_change change;
};

/* The stacks of both sides in one tree, callers first. Labels are functions. */
struct joint_tree {
	struct trie trie;
	VECTOR(struct account) selves; /* by node */
};

struct diff_side {
	struct ringtap_profile *profile;
	const struct ringtap_recording *recording;
	uint32_t event;
	struct map functions; /* a frame -> its side_function + 1 */
};

struct ringtap_diff {
	struct ringtap_diff_options options;
	struct diff_side sides[SIDES];
	bool without_kernel;
	bool without_user;

	VECTOR(struct side_binary) binaries;
	VECTOR(struct side_function) side_functions;
	VECTOR(struct diff_function) functions;
	struct joint_tree tree;
	struct account *totals;	 /* by node */
	struct diff_path *paths; /* likewise */
	struct judge path_judge;
	struct judge function_judge;

	struct ringtap_change total;
	VECTOR(struct ringtap_change) ranked;
	VECTOR(struct ringtap_change) causes;
	VECTOR(struct ringtap_warning) notes;
	struct intern_table texts;
};

/* survey.c: lists the binaries and functions of each side. */
MUST_CHECK bool diff_survey(struct ringtap_diff *diff);
/* binaries.c: gives binaries their partners, and sees which of two knows less. */
MUST_CHECK bool diff_pair_binaries(struct ringtap_diff *diff);
/* functions.c: makes the diff's functions from those of the sides. */
MUST_CHECK bool diff_match_functions(struct ringtap_diff *diff);
/* labels.c */
MUST_CHECK bool diff_label_functions(struct ringtap_diff *diff);
/* stacks.c: builds the tree, with only the frames that both sides could have. */
MUST_CHECK bool diff_gather_stacks(struct ringtap_diff *diff);
/* cuts.c: drops the callers of functions whose stacks are cut differently on the two sides. */
MUST_CHECK bool diff_level_cuts(struct ringtap_diff *diff);
/* moves.c: drops the calls of one side whose work the other does without them. */
MUST_CHECK bool diff_fold_moves(struct ringtap_diff *diff);
/* paths.c: judges every call path and every function. */
MUST_CHECK bool diff_judge(struct ringtap_diff *diff);
/* causes.c */
MUST_CHECK bool diff_find_causes(struct ringtap_diff *diff);

/* Adds to what ringtap_diff_note() gives. */
MUST_CHECK PRINTF_LIKE(4) bool diff_note(struct ringtap_diff *diff, const char *kind,
					 const char *label, const char *format, ...);

static inline const char *side_name(enum side side)
{
	return side == BEFORE ? "earlier" : "later";
}

/* Whether the side's bucket takes part. */
bool diff_counts_bucket(const struct ringtap_diff *diff, enum side side,
			const struct bucket *bucket);

/* Whether the side has the function's binary, but cannot tell what was inlined in it. */
static inline bool diff_lacks_inlines(const struct ringtap_diff *diff, uint32_t function,
				      enum side side)
{
	uint32_t binary = diff->functions.items[function].binary[side];

	return binary != NO_NUMBER && diff->binaries.items[binary].lacks_inlines;
}

/* tree.c. A tree starts as all zeros, and is to be released either way. */
MUST_CHECK bool joint_tree_init(struct joint_tree *tree);
/* Moves `node` to its callee. A function that calls itself stays one node, at any depth. */
MUST_CHECK bool joint_tree_step(struct joint_tree *tree, uint32_t *node, uint32_t label);
/* Each node's cost with all that it calls. The caller frees it; NULL if memory ran out. */
struct account *joint_tree_totals(const struct joint_tree *tree);
/* Releases `tree`, and leaves `successor` all zeros. */
void joint_tree_replace(struct joint_tree *tree, struct joint_tree *successor);
void joint_tree_release(struct joint_tree *tree);
