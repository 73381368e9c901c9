#include "annotation/spots.h"

enum {
	ELSEWHERE = 1,
	IN_MANAGED_CODE,
	FIRST_SPOT
};

struct gathering {
	struct ringtap_annotation *annotation;
	uint32_t *verdicts; /* by location: 0, one of the above, or FIRST_SPOT + a number */
};

/* 0 if memory ran out. */
static uint32_t judge(struct ringtap_annotation *annotation, uint32_t location)
{
	struct symbolizer *symbolizer = annotation->symbolizer;
	const struct frames frames = symbolizer_frames(symbolizer, location);

	for (uint32_t i = 0; i < frames.count; i++) {
		if (frames.items[i].identity != annotation->function->identity)
			continue;
		const struct spot spot = { symbolizer_locations(symbolizer)->all.items[location],
					   .frame = &frames.items[frames.count - 1] };

		return vector_push(&annotation->spots, spot)
			       ? FIRST_SPOT + (uint32_t)annotation->spots.count - 1
			       : 0;
	}
	return !frames.count				     ? 0
	       : frames.items->flags & RINGTAP_FRAME_MANAGED ? IN_MANAGED_CODE
							     : ELSEWHERE;
}

/* A sample counts once, at the innermost call of a recursion. So the lines add up to the whole. */
static bool add_bucket(struct gathering *gathering, const struct trie_node *stacks,
		       const struct bucket *bucket)
{
	struct ringtap_annotation *annotation = gathering->annotation;
	const bool is_managed = annotation->function->flags & RINGTAP_FRAME_MANAGED;
	bool is_own = true;

	for (uint32_t stack = bucket->stack; stack; stack = stacks[stack].parent) {
		uint32_t *verdict = &gathering->verdicts[stacks[stack].label];

		if (!*verdict && !(*verdict = judge(annotation, stacks[stack].label)))
			return false;
		if (*verdict < FIRST_SPOT) {
			is_own &= is_managed && *verdict == ELSEWHERE;
			continue;
		}
		struct spot *spot = &annotation->spots.items[*verdict - FIRST_SPOT];
		const struct ringtap_cost self = is_own ? bucket->cost : (struct ringtap_cost){ 0 };

		cost_add(&spot->self, self);
		cost_add(&spot->total, bucket->cost);
		cost_add(&annotation->facts.self, self);
		cost_add(&annotation->facts.total, bucket->cost);
		break;
	}
	return true;
}

static int compare_spots(const void *first, const void *second)
{
	const struct spot *a = first, *b = second;

	return COMPARE(a->location.binary->index, b->location.binary->index)
		       ?: COMPARE(a->location.place, b->location.place);
}

bool spots_gather(struct ringtap_annotation *annotation, const struct ringtap_profile *profile)
{
	AUTO_FREE uint32_t *verdicts = calloc(
		symbolizer_locations(annotation->symbolizer)->all.count + 1, sizeof(*verdicts));
	struct gathering gathering = { annotation, verdicts };

	if (!verdicts)
		return false;
	vector_for_each(bucket, &profile->buckets)
		if (bucket_is_of(bucket, annotation->options.event) &&
		    !add_bucket(&gathering, profile->stacks.nodes.items, bucket))
			return false;
	vector_sort(&annotation->spots, compare_spots);
	return true;
}
