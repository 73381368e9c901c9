/* --threshold: whether a comparison shows a regression. */
#include "diff/diff.h"

/* An incomplete recording would look like a faster run. */
static bool is_whole(const struct reading *reading)
{
	const struct ringtap_warning *warning;

	for (uint32_t i = 0; (warning = ringtap_recording_warning(reading->recording, i)); i++) {
		if (strcmp(warning->kind, "unfinished") != 0 &&
		    strcmp(warning->kind, "damaged") != 0)
			continue;
		say("--threshold: %s is %s, so it cannot be judged", reading->path, warning->kind);
		say("record it again, or compare what there is without --threshold");
		return false;
	}
	return true;
}

bool diff_can_be_judged(const struct comparison *comparison)
{
	return is_whole(&comparison->before) && is_whole(&comparison->after);
}

static bool exceeds(const struct ringtap_change *change, double threshold)
{
	return !change->is_noise && 100 * change->growth > threshold;
}

static void say_grown(const char *subject, const struct ringtap_change *change, double threshold)
{
	const struct ringtap_node *caller = change->path ? change->path->parent : NULL;
	bool has_caller = caller && caller->kind == RINGTAP_NODE_FUNCTION;
	bool lies_deeper = diff_lies_deeper(change);

	say("%s has grown by %.2f%% of the whole%s%s%s%s, which is over the threshold of %g%%",
	    subject, 100 * change->growth, has_caller ? " under " : "",
	    has_caller ? caller->name : "", lies_deeper ? ", mostly in " : "",
	    lies_deeper ? change->innermost : "", threshold);
}

/* Prints the changes in a list that exceed the threshold, and returns whether there are any. */
static bool any_exceeds(const struct ringtap_diff *diff,
			const struct ringtap_change *(*change_at)(const struct ringtap_diff *,
								  size_t),
			double threshold)
{
	const struct ringtap_change *change;
	bool is_found = false;

	for (size_t i = 0; (change = change_at(diff, i)); i++) {
		if (exceeds(change, threshold)) {
			say_grown(change->function, change, threshold);
			is_found = true;
		}
	}
	return is_found;
}

/* Functions are listed only if no cause exceeds the threshold, since a cause is more specific. */
bool diff_passes_gate(const struct comparison *comparison, double threshold)
{
	const struct ringtap_diff *diff = comparison->diff;
	const struct ringtap_change *total = ringtap_diff_total(diff);
	bool has_grown = !comparison->options.by_share && exceeds(total, threshold);

	if (has_grown)
		say_grown("the total", total, threshold);
	return !any_exceeds(diff, ringtap_diff_cause, threshold) &&
	       !any_exceeds(diff, ringtap_diff_change, threshold) && !has_grown;
}
