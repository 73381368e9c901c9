/* A diff's steps in their order, and what callers read of the result. */
#include <math.h>

#include "base/options.h"
#include "compare/model.h"

/* Elapsed times differ notably by this share and by this many nanoseconds. */
#define NOTABLE_SHARE 0.1
#define NOTABLE_TIME (20 * MILLISECOND)

static bool has_all_samples(const struct diff_side *side)
{
	const struct ringtap_event *event =
		side->recording ? ringtap_recording_event(side->recording, side->event) : NULL;
	uint64_t samples = 0;

	vector_for_each(bucket, &side->profile->buckets)
		samples += bucket_is_of(bucket, side->event) ? bucket->cost.samples : 0;
	return event && !event->is_waiting && event->samples == samples;
}

/* A program that waits longer, or has lost a thread, shows nothing of that in its CPU time. */
static bool note_elapsed_time(struct ringtap_diff *diff)
{
	const struct diff_side *sides = diff->sides;

	if (!has_all_samples(&sides[BEFORE]) || !has_all_samples(&sides[AFTER]))
		return true;
	const struct ringtap_measure *measure =
		ringtap_recording_measure(sides[AFTER].recording, sides[AFTER].event);
	uint64_t before = ringtap_recording_info(sides[BEFORE].recording)->elapsed;
	uint64_t after = ringtap_recording_info(sides[AFTER].recording)->elapsed;
	uint64_t gap = MAX(before, after) - MIN(before, after);

	if (!before || !after || gap < NOTABLE_TIME || (double)gap < NOTABLE_SHARE * (double)before)
		return true;
	double growth = ((double)after - (double)before) / (double)before;

	if (!diff->total.is_noise && diff->total.growth / growth >= 0.5)
		return true;
	return diff_note(
		diff, "elapsed", "Elapsed",
		"time went from %s to %s, more than the %s explains: record off-CPU time to see the waits",
		ringtap_figure_duration(before).text, ringtap_figure_duration(after).text,
		measure->name);
}

static int compare_changes(const void *first, const void *second)
{
	const struct ringtap_change *a = first, *b = second;

	return COMPARE(fabs(b->growth), fabs(a->growth)) ?: strcmp(a->function, b->function);
}

static bool compare(struct ringtap_diff *diff)
{
	if (!diff_survey(diff) || !diff_pair_binaries(diff) || !diff_match_functions(diff) ||
	    !diff_label_functions(diff) || !diff_gather_stacks(diff) || !diff_level_cuts(diff) ||
	    !diff_fold_moves(diff) || !diff_judge(diff) || !diff_find_causes(diff))
		return false;
	vector_sort(&diff->ranked, compare_changes);
	vector_sort(&diff->causes, compare_changes);
	return note_elapsed_time(diff);
}

struct ringtap_error *ringtap_diff_new(struct ringtap_profile *before,
				       struct ringtap_profile *after,
				       const struct ringtap_diff_options *given,
				       struct ringtap_diff **result)
{
	struct ringtap_diff_options options;
	struct ringtap_error *error = options_import(&options, given);

	if ((error = error ?: profile_check(before, options.event_before) ?: profile_check(after, options.event_after)))
		return error;
	struct ringtap_diff *diff = calloc(1, sizeof(*diff));

	if (!diff)
		return error_no_memory();
	diff->options = options;
	diff->sides[BEFORE] = (struct diff_side){ .profile = before,
						  .recording = options.recording_before,
						  .event = options.event_before };
	diff->sides[AFTER] = (struct diff_side){ .profile = after,
						 .recording = options.recording_after,
						 .event = options.event_after };
	if (!compare(diff)) {
		ringtap_diff_free(diff);
		return error_no_memory();
	}
	*result = diff;
	return NULL;
}

void ringtap_diff_free(struct ringtap_diff *diff)
{
	if (!diff)
		return;
	for (enum side side = 0; side < SIDES; side++)
		map_release(&diff->sides[side].functions);
	vector_release(&diff->binaries);
	vector_release(&diff->side_functions);
	vector_release(&diff->functions);
	joint_tree_release(&diff->tree);
	free(diff->totals);
	free(diff->paths);
	vector_release(&diff->ranked);
	vector_release(&diff->causes);
	vector_release(&diff->notes);
	intern_release(&diff->texts);
	free(diff);
}

const struct ringtap_change *ringtap_diff_total(const struct ringtap_diff *diff)
{
	return &diff->total;
}

const struct ringtap_change *ringtap_diff_change(const struct ringtap_diff *diff, size_t index)
{
	return index < diff->ranked.count ? &diff->ranked.items[index] : NULL;
}

const struct ringtap_change *ringtap_diff_cause(const struct ringtap_diff *diff, size_t index)
{
	return index < diff->causes.count ? &diff->causes.items[index] : NULL;
}

const struct ringtap_warning *ringtap_diff_note(const struct ringtap_diff *diff, size_t index)
{
	return index < diff->notes.count ? &diff->notes.items[index] : NULL;
}

const struct ringtap_node *diff_root(const struct ringtap_diff *diff)
{
	return &diff->paths->node;
}

const struct ringtap_diff_options *diff_options(const struct ringtap_diff *diff)
{
	return &diff->options;
}
