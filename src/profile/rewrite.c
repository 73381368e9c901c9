#include "profile/rewrite.h"

/* Returns what the stack becomes, or 0 on failure. */
static uint32_t rewrite_stack(struct ringtap_profile *profile, uint32_t stack, location_list *list,
			      rewrite_fn *rewrite, void *context)
{
	for (list->count = 0; stack; stack = profile->stacks.nodes.items[stack].parent)
		if (!vector_push(list, profile->stacks.nodes.items[stack].label))
			return 0;
	if (!rewrite(context, list))
		return 0;
	while (list->count &&
	       (stack = trie_child(&profile->stacks, stack, list->items[--list->count])))
		;
	return stack;
}

bool profile_rewrite(struct ringtap_profile *profile, rewrite_fn *rewrite, void *context,
		     uint64_t *changed)
{
	AUTO_FREE uint32_t *results = calloc(profile->stacks.nodes.count, sizeof(*results));
	AUTO_VECTOR location_list list = { 0 };

	*changed = 0;
	if (!results)
		return false;
	vector_for_each(bucket, &profile->buckets) {
		uint32_t *result = &results[bucket->stack];

		if (!*result &&
		    !(*result = rewrite_stack(profile, bucket->stack, &list, rewrite, context)))
			return false;
		if (*result != bucket->stack)
			*changed += bucket->cost.samples;
		bucket->stack = *result;
	}
	/* Samples that are added later must not find the buckets that have moved. */
	vector_release(&profile->first_buckets);
	map_release(&profile->bucket_numbers);
	memset(profile->recent_attributes, 0, sizeof(profile->recent_attributes));
	return true;
}
