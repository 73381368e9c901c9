/*
 * Comparing two profiles, by function and by call path. Functions are matched by their identity,
 * so builds may differ. Detail that only one profile has, such as inlined frames, is left out.
 */
#ifndef RINGTAP_DIFF_H
#define RINGTAP_DIFF_H

#include <ringtap/profile.h>

struct ringtap_diff;

struct ringtap_diff_options {
	size_t size;
	uint32_t event_before;
	uint32_t event_after;
	bool by_share; /* scale the earlier profile to the later one's total first */
	bool by_total; /* count what a function calls too */
	/*
	 * Whose samples the profiles hold, read to their ends; either may be NULL. They tell
	 * whether the kernel was sampled, how long the runs took, and what warnings a picture
	 * shows.
	 */
	const struct ringtap_recording *recording_before;
	const struct ringtap_recording *recording_after;
};

struct ringtap_change {
	/*
	 * No two functions of a diff have the same text. The code of one binary that has no names
	 * counts as one function, since offsets move.
	 */
	const char *function;
	struct ringtap_cost before;
	struct ringtap_cost after;
	double growth; /* of its weight, as a fraction of the earlier profile's total */
	bool is_noise; /* sampling alone could explain it, among all that the diff has judged */
	const char *binary; /* its short name, in the later profile if that has it; or NULL */
	/* Of a cause: its call path, through `parent`. NULL if it changed under several callers. */
	const struct ringtap_node *path;
	/*
	 * Of a cause: the innermost function that holds most of the change. It may be `function`.
	 */
	const char *innermost;
};

/* The profiles and recordings outlive the diff. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_diff_new(struct ringtap_profile *before, struct ringtap_profile *after,
		 const struct ringtap_diff_options *options, struct ringtap_diff **diff);
RINGTAP_API void ringtap_diff_free(struct ringtap_diff *diff);

/* Of the profiles as a whole. */
RINGTAP_API const struct ringtap_change *ringtap_diff_total(const struct ringtap_diff *diff);
/* Of each function. The largest come first, whichever way they go. NULL past the last. */
RINGTAP_API const struct ringtap_change *ringtap_diff_change(const struct ringtap_diff *diff,
							     size_t index);
/*
 * The outermost functions that explain the changes beyond noise, in the same order. No sample
 * counts for two of them. NULL past the last.
 */
RINGTAP_API const struct ringtap_change *ringtap_diff_cause(const struct ringtap_diff *diff,
							    size_t index);

/*
 * What a reader should know of the comparison: which detail was left out, and whether the elapsed
 * time changed apart from the CPU time. NULL past the last.
 */
RINGTAP_API const struct ringtap_warning *ringtap_diff_note(const struct ringtap_diff *diff,
							    size_t index);

#endif
