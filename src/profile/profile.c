#include "profile/profile.h"

#include "format/limits.h"

enum {
	NODE_GRACE = 16 << 20,
	NODES_PER_TALLY = 1024
};

bool profile_has_room(struct ringtap_profile *profile, const struct trie *tree)
{
	profile->is_too_deep =
		tree->nodes.count > NODE_GRACE + NODES_PER_TALLY * profile->tallies.count;
	return !profile->is_too_deep;
}

struct ringtap_error *profile_failure(struct ringtap_profile *profile)
{
	if (!profile->is_too_deep)
		return error_no_memory();
	profile->is_too_deep = false;
	return error_past_limit(NODES_PER_TALLY, "nodes of a call tree for each distinct stack");
}

struct ringtap_error *ringtap_profile_new(struct ringtap_profile **result)
{
	AUTO_FREE struct ringtap_profile *profile = calloc(1, sizeof(*profile));

	if (!profile || !trie_init(&profile->stacks))
		return error_no_memory();
	*result = take(profile);
	return NULL;
}

void ringtap_profile_free(struct ringtap_profile *profile)
{
	if (!profile)
		return;
	trie_release(&profile->stacks);
	vector_release(&profile->tallies);
	vector_release(&profile->moments);
	vector_release(&profile->path);
	map_release(&profile->tally_numbers);
	vector_release(&profile->first_tallies);
	intern_release(&profile->origins);
	intern_release(&profile->comms);
	free(profile);
}

void ringtap_profile_keep_times(struct ringtap_profile *profile)
{
	profile->keeps_times = true;
}

static struct recent_origin *origin_of(struct ringtap_profile *profile, const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;
	uint64_t thread = sample->thread ? sample->thread->serial : 0;
	uint64_t hash = hash_u64(pair_key((uint32_t)fields->tid, (uint32_t)fields->cpu << 12 ^
									 fields->event << 3 ^
									 fields->stack));
	struct recent_origin *recent =
		&profile->recent_origins[hash % COUNT_OF(profile->recent_origins)];
	const struct origin *known = recent->origin;

	if (likely(known && recent->thread == thread && known->tid == fields->tid &&
		   known->pid == fields->pid && known->event == fields->event &&
		   known->cpu == fields->cpu && known->status == fields->stack))
		return recent;
	struct origin origin = {
		.comm = intern_text(&profile->comms, fields->comm),
		.event = fields->event,
		.pid = fields->pid,
		.tid = fields->tid,
		.cpu = fields->cpu,
		.status = fields->stack,
		.is_wait = fields->is_wait,
	};
	uint32_t number;

	if (!origin.comm || !intern(&profile->origins, &origin, sizeof(origin), &number))
		return NULL;
	*recent = (struct recent_origin){ .thread = thread,
					  .origin = intern_at(&profile->origins, number),
					  .number = number };
	return recent;
}

/* One sample mostly has the same outer frames as the one before, and those need no look-up. */
static uint32_t intern_stack(struct ringtap_profile *profile, const struct locations *locations)
{
	const struct located_frame *frames = locations->frames.items;
	size_t count = locations->frames.count, depth = 0;

	if (!vector_reserve(&profile->path, count))
		return 0;
	uint32_t *path = profile->path.items;

	while (depth < MIN(count, profile->path.count) &&
	       profile->stacks.nodes.items[path[depth]].label == frames[depth].location)
		depth++;
	for (; depth < count; depth++) {
		profile->path.count = depth;
		if (!(path[depth] = trie_child(&profile->stacks, depth ? path[depth - 1] : 0,
					       frames[depth].location)))
			return 0;
	}
	profile->path.count = count;
	return path[count - 1];
}

static struct tally *tally_of(struct ringtap_profile *profile, const struct recent_origin *origin,
			      uint32_t stack)
{
	uint64_t key = pair_key(origin->number, stack);

	if (!vector_extend(&profile->first_tallies, stack + (size_t)1))
		return NULL;
	uint32_t *first = &profile->first_tallies.items[stack];
	uintptr_t number = *first;

	if (number && profile->tallies.items[number - 1].origin != origin->origin)
		number = map_number(&profile->tally_numbers, key);
	if (number)
		return &profile->tallies.items[number - 1];
	if (!profile_has_room(profile, &profile->stacks) ||
	    !vector_push(&profile->tallies,
			 (struct tally){ .origin = origin->origin, .stack = stack }) ||
	    (*first && !map_set_number(&profile->tally_numbers, key, profile->tallies.count)))
		return NULL;
	if (!*first)
		*first = (uint32_t)profile->tallies.count;
	return vector_last(&profile->tallies);
}

static struct tally *find_tally(struct ringtap_profile *profile, struct recent_origin *origin,
				const struct sample *sample)
{
	struct locations *locations = symbolizer_locations(profile->symbolizer);
	uint64_t tag = sample->fields.chain_length || sample->fields.is_wait
			       ? 0
			       : locations_tag_of_ip(locations, sample);

	if (tag && tag == origin->tag)
		return &profile->tallies.items[origin->tally];
	uint32_t stack =
		locations_find_stack(locations, sample) ? intern_stack(profile, locations) : 0;
	struct tally *tally = stack ? tally_of(profile, origin, stack) : NULL;

	if (tally && tag) {
		origin->tag = locations->frames.items[0].tag;
		origin->tally = (uint32_t)(tally - profile->tallies.items);
	}
	return tally;
}

struct ringtap_error *ringtap_profile_add(struct ringtap_profile *profile,
					  const struct ringtap_sample *fields)
{
	const struct sample *sample = sample_of(fields);

	if (unlikely(profile->symbolizer != sample->symbolizer)) {
		if (profile->symbolizer)
			return error_advise(
				error_new(RINGTAP_ERROR_INVALID,
					  "the profile holds samples of another source"),
				"make one profile for each session or recording");
		profile->symbolizer = sample->symbolizer;
	}
	struct recent_origin *origin = origin_of(profile, sample);
	struct tally *tally = origin ? find_tally(profile, origin, sample) : NULL;

	if (!tally || (profile->keeps_times &&
		       !vector_push(&profile->moments,
				    (struct moment){ fields->time, fields->period,
						     (uint32_t)(tally - profile->tallies.items) })))
		return profile_failure(profile);
	cost_add(&tally->cost, (struct ringtap_cost){ 1, fields->period });
	return NULL;
}

bool profile_has_waits(const struct ringtap_profile *profile, uint32_t event)
{
	vector_for_each(tally, &profile->tallies)
		if (tally->origin->is_wait && tally_is_of(tally, event))
			return true;
	return event == RINGTAP_WALL_CLOCK;
}
