/* How much of a profile lies in code without a name, by binary. */
#include "profile/profile.h"

struct ringtap_error *ringtap_profile_weigh_nameless(struct ringtap_profile *profile,
						     uint32_t event, struct ringtap_cost *costs,
						     uint32_t count)
{
	AUTO(map_release) struct map numbers = { 0 }; /* path -> index + 1 */
	struct ringtap_error *error = profile_check(profile, event);

	if (error)
		return error;
	for (uint32_t i = 0; i < count; i++) {
		const struct ringtap_nameless_binary *binary =
			profile->symbolizer ? symbolizer_nameless(profile->symbolizer, i) : NULL;

		costs[i] = (struct ringtap_cost){ 0 };
		if (binary && !map_set_number(&numbers, (uintptr_t)binary->path, i + (uintptr_t)1))
			return error_no_memory();
	}
	vector_for_each(bucket, &profile->buckets) {
		if (!bucket_is_of(bucket, event))
			continue;
		const struct frames frames =
			profile_frames(profile, profile->stacks.nodes.items[bucket->stack].label);

		if (!frames.count)
			return error_no_memory();
		const uintptr_t number = map_number(&numbers, (uintptr_t)frames.items->path);

		if (number && frames.items->flags & RINGTAP_FRAME_UNNAMED)
			cost_add(&costs[number - 1], bucket->cost);
	}
	return NULL;
}
