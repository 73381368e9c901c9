/* Which binaries and functions each side of a diff has, and how much it knows of them. */
#include "compare/model.h"

/* The kernel keeps so much of a program's name for its threads. */
enum {
	COMM_LENGTH = 15
};

struct survey {
	struct ringtap_diff *diff;
	enum side side;
	struct map binaries;	      /* a path -> its side_binary + 1 */
	struct intern_table keys;     /* of the side's functions */
	size_t first_function;	      /* the side_function of key 0 */
	VECTOR(bool) seen;	      /* by stack */
	VECTOR(uint32_t) by_location; /* its side_binary + 1 */
};

static void survey_release(struct survey *survey)
{
	map_release(&survey->binaries);
	intern_release(&survey->keys);
	vector_release(&survey->seen);
	vector_release(&survey->by_location);
}

bool diff_counts_bucket(const struct ringtap_diff *diff, enum side side,
			const struct bucket *bucket)
{
	const struct ringtap_profile *profile = diff->sides[side].profile;
	uint32_t location = profile->stacks.nodes.items[bucket->stack].label;
	bool in_kernel = symbolizer_locations(profile->symbolizer)->all.items[location].in_kernel;

	return bucket_is_of(bucket, diff->sides[side].event) &&
	       (bucket->attributes->is_wait ||
		!(in_kernel ? diff->without_kernel : diff->without_user));
}

static uint32_t binary_of(struct survey *survey, const struct ringtap_frame *frame)
{
	struct ringtap_diff *diff = survey->diff;
	uint32_t number;

	/* Two builds can lie at one path in turn, so the path's text is the key. */
	if (!intern(&diff->texts, frame->path, strlen(frame->path), &number))
		return NO_NUMBER;
	if (!map_number(&survey->binaries, number) &&
	    (!vector_push(&diff->binaries, (struct side_binary){ .example = frame,
								 .side = survey->side,
								 .partner = NO_NUMBER }) ||
	     !map_set_number(&survey->binaries, number, diff->binaries.count)))
		return NO_NUMBER;
	return (uint32_t)map_number(&survey->binaries, number) - 1;
}

/* A line is no part of it, because code that only moved is the same code. */
static struct ringtap_function identity_of(const struct ringtap_frame *frame)
{
	if (frame->flags & RINGTAP_FRAME_UNNAMED)
		return (struct ringtap_function){ 0 };
	return (struct ringtap_function){ .name = frame->identity->name,
					  .signature = frame->identity->signature,
					  .file = frame->identity->file };
}

static bool add_frame(struct survey *survey, const struct ringtap_frame *frame, uint32_t binary)
{
	struct ringtap_diff *diff = survey->diff;
	struct side_function function = { frame, identity_of(frame), binary, 0 };
	const uintptr_t key[] = { binary, (uintptr_t)function.identity.name,
				  (uintptr_t)function.identity.signature,
				  (uintptr_t)function.identity.file };
	uint32_t number;

	if (!intern(&survey->keys, key, sizeof(key), &number))
		return false;
	size_t index = survey->first_function + number;

	if (function.identity.file && !(frame->flags & RINGTAP_FRAME_INLINED))
		diff->binaries.items[binary].knows_files = true;
	return (index < diff->side_functions.count ||
		vector_push(&diff->side_functions, function)) &&
	       map_set_number(&diff->sides[survey->side].functions, (uintptr_t)frame, index + 1);
}

static bool add_location(struct survey *survey, uint32_t location)
{
	const struct ringtap_profile *profile = survey->diff->sides[survey->side].profile;

	if (!vector_extend(&survey->by_location, location + (size_t)1))
		return false;
	if (survey->by_location.items[location])
		return true;
	struct frames frames = profile_frames(profile, location);
	uint32_t number = frames.count ? binary_of(survey, frames.items) : NO_NUMBER;

	if (number == NO_NUMBER)
		return false;
	struct side_binary *binary = &survey->diff->binaries.items[number];

	survey->by_location.items[location] = number + 1;
	binary->lacks_inlines |= !symbolizer_has_inlines(profile->symbolizer, location);
	binary->locations.all++;
	binary->locations.unnamed += !!(frames.items->flags & RINGTAP_FRAME_UNNAMED);
	for (uint32_t i = 0; i < frames.count; i++)
		if (!add_frame(survey, &frames.items[i], number))
			return false;
	return true;
}

static struct side_binary *binary_at(const struct survey *survey, uint32_t location)
{
	return &survey->diff->binaries.items[survey->by_location.items[location] - 1];
}

static bool add_bucket(struct survey *survey, const struct bucket *bucket)
{
	const struct ringtap_profile *profile = survey->diff->sides[survey->side].profile;
	const struct trie_node *stacks = profile->stacks.nodes.items;

	for (uint32_t at = bucket->stack; at && !survey->seen.items[at]; at = stacks[at].parent) {
		survey->seen.items[at] = true;
		if (!add_location(survey, stacks[at].label))
			return false;
		struct side_binary *binary = binary_at(survey, stacks[at].label);

		binary->is_program |=
			!strncmp(binary->example->binary, bucket->attributes->comm, COMM_LENGTH);
	}
	uint32_t innermost = stacks[bucket->stack].label;
	struct side_binary *binary = binary_at(survey, innermost);

	binary->samples.all += (double)bucket->cost.samples;
	if (profile_frames(profile, innermost).items->flags & RINGTAP_FRAME_UNNAMED)
		binary->samples.unnamed += (double)bucket->cost.samples;
	return true;
}

static bool survey_side(struct ringtap_diff *diff, enum side side)
{
	const struct ringtap_profile *profile = diff->sides[side].profile;
	AUTO(survey_release)
	struct survey survey = { .diff = diff,
				 .side = side,
				 .first_function = diff->side_functions.count };

	if (!vector_extend(&survey.seen, profile->stacks.nodes.count))
		return false;
	vector_for_each(bucket, &profile->buckets)
		if (diff_counts_bucket(diff, side, bucket) && !add_bucket(&survey, bucket))
			return false;
	return true;
}

/* NULL if it is not known. */
static const struct perf_event_attr *attr_of(const struct diff_side *side)
{
	uint32_t index = side->event == RINGTAP_WALL_CLOCK ? 0 : side->event;
	const struct ringtap_event *event =
		side->recording ? ringtap_recording_event(side->recording, index) : NULL;

	return event && !event->is_waiting ? event->attr : NULL;
}

/* A side that samples only the kernel shares nothing with one that samples only user space. */
static bool choose_modes(struct ringtap_diff *diff)
{
	const struct perf_event_attr *before = attr_of(&diff->sides[BEFORE]);
	const struct perf_event_attr *after = attr_of(&diff->sides[AFTER]);

	if (!before || !after)
		return true;
	diff->without_kernel = before->exclude_kernel != after->exclude_kernel;
	diff->without_user = before->exclude_user != after->exclude_user;
	return (!diff->without_kernel ||
		diff_note(diff, "kernel", "Left out",
			  "samples in the kernel, which the %s recording did not take",
			  side_name(before->exclude_kernel ? BEFORE : AFTER))) &&
	       (!diff->without_user ||
		diff_note(diff, "user", "Left out",
			  "samples in user space, which the %s recording did not take",
			  side_name(before->exclude_user ? BEFORE : AFTER)));
}

/* Sets `*key` for a function that has code of its own, and returns whether it has. */
static bool key_of_name(const struct side_function *function, uint64_t *key)
{
	const char *name = function->identity.name;

	*key = name ? hash_bytes(name, strlen(name)) : 0;
	return name && !(function->example->flags & RINGTAP_FRAME_INLINED);
}

/*
 * A binary may have DWARF for some of its code alone, as a Rust program has for its standard
 * library. It lacks inlined frames if DWARF describes one of its functions only on the other side.
 */
static bool find_partial_dwarf(struct ringtap_diff *diff)
{
	AUTO(map_release) struct map described = { 0 }; /* by name: a bit for each side */
	uint64_t key;

	vector_for_each(function, &diff->side_functions)
		if (key_of_name(function, &key) && function->example->identity->line &&
		    !map_set_number(&described, key,
				    map_number(&described, key) |
					    1U << diff->binaries.items[function->binary].side))
			return false;
	vector_for_each(function, &diff->side_functions) {
		struct side_binary *binary = &diff->binaries.items[function->binary];

		binary->lacks_inlines |=
			key_of_name(function, &key) &&
			map_number(&described, key) == 1U << other_side(binary->side);
	}
	return true;
}

bool diff_survey(struct ringtap_diff *diff)
{
	return choose_modes(diff) && survey_side(diff, BEFORE) && survey_side(diff, AFTER) &&
	       find_partial_dwarf(diff);
}
