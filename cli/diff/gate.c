/* --threshold: whether a comparison shows a regression. */
#include "diff/diff.h"

/* Part of a run would pass for a faster run. */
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

/* Whether the message about a cause has named the function. */
static bool is_named(const struct ringtap_diff *diff, const char *function, double threshold)
{
	const struct ringtap_change *cause;

	for (size_t i = 0; (cause = ringtap_diff_cause(diff, i)); i++) {
		if (!exceeds(cause, threshold))
			continue;
		if (!strcmp(cause->function, function) || !strcmp(cause->innermost, function))
			return true;
		for (const struct ringtap_node *node = cause->path; node; node = node->parent)
			if (node->kind == RINGTAP_NODE_FUNCTION && !strcmp(node->name, function))
				return true;
	}
	return false;
}

bool diff_passes_gate(const struct comparison *comparison, double threshold)
{
	const struct ringtap_diff *diff = comparison->diff;
	const struct ringtap_change *change = ringtap_diff_total(diff);
	bool has_passed = comparison->options.by_share || !exceeds(change, threshold);

	if (!has_passed)
		say_grown("the total", change, threshold);
	for (size_t i = 0; (change = ringtap_diff_cause(diff, i)); i++) {
		if (exceeds(change, threshold)) {
			say_grown(change->function, change, threshold);
			has_passed = false;
		}
	}
	for (size_t i = 0; (change = ringtap_diff_change(diff, i)); i++) {
		if (exceeds(change, threshold) && !is_named(diff, change->function, threshold)) {
			say_grown(change->function, change, threshold);
			has_passed = false;
		}
	}
	return has_passed;
}
