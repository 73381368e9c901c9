#include "profile/profile.h"

#include "format/limits.h"
#include "source/source.h"

enum {
	NODE_GRACE = 16 << 20,
	NODES_PER_BUCKET = 1024
};

bool tree_has_room(const struct trie *tree, size_t buckets)
{
	return tree->nodes.count <= NODE_GRACE + NODES_PER_BUCKET * buckets;
}

struct ringtap_error *error_too_many_nodes(void)
{
	return error_past_limit(NODES_PER_BUCKET, "nodes of a call tree for each distinct stack");
}

bool profile_has_room(struct ringtap_profile *profile, const struct trie *tree)
{
	profile->is_too_deep = !tree_has_room(tree, profile->buckets.count);
	return !profile->is_too_deep;
}

struct ringtap_error *profile_failure(struct ringtap_profile *profile)
{
	if (!profile->is_too_deep)
		return error_no_memory();
	profile->is_too_deep = false;
	return error_too_many_nodes();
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
	vector_release(&profile->buckets);
	vector_release(&profile->timeline);
	vector_release(&profile->path);
	map_release(&profile->bucket_numbers);
	vector_release(&profile->first_buckets);
	intern_release(&profile->attribute_sets);
	intern_release(&profile->comms);
	free(profile);
}

void ringtap_profile_keep_times(struct ringtap_profile *profile)
{
	profile->keeps_times = true;
}

static struct recent_attributes *attributes_of(struct ringtap_profile *profile,
					       const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;
	uint64_t thread = sample->thread ? sample->thread->serial : 0;
	uint64_t hash = hash_u64(pair_key((uint32_t)fields->tid, (uint32_t)fields->cpu << 12 ^
									 fields->event << 3 ^
									 fields->stack));
	struct recent_attributes *recent =
		&profile->recent_attributes[hash % COUNT_OF(profile->recent_attributes)];
	const struct attributes *known = recent->attributes;

	if (likely(known && recent->thread == thread && known->tid == fields->tid &&
		   known->pid == fields->pid && known->event == fields->event &&
		   known->cpu == fields->cpu && known->status == fields->stack &&
		   (!sample->field_keys ||
		    !memcmp((const void *)known->fields, (const void *)sample->field_keys,
			    sizeof(known->fields)))))
		return recent;
	struct attributes attributes = {
		.comm = intern_text(&profile->comms, fields->comm),
		.event = fields->event,
		.pid = fields->pid,
		.tid = fields->tid,
		.cpu = fields->cpu,
		.status = fields->stack,
		.is_wait = fields->is_wait,
	};
	uint32_t number;

	for (size_t i = 0; sample->field_keys && i < RINGTAP_FIELD_KEY_LIMIT; i++)
		attributes.fields[i] = sample->field_keys[i];
	if (!attributes.comm ||
	    !intern(&profile->attribute_sets, &attributes, sizeof(attributes), &number))
		return NULL;
	*recent = (struct recent_attributes){ .thread = thread,
					      .attributes =
						      intern_at(&profile->attribute_sets, number),
					      .number = number };
	return recent;
}

/* Outer frames that are shared with the previous sample need no look-up. */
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

static struct bucket *bucket_of(struct ringtap_profile *profile,
				const struct recent_attributes *attributes, uint32_t stack)
{
	uint64_t key = pair_key(attributes->number, stack);

	if (!vector_extend(&profile->first_buckets, stack + (size_t)1))
		return NULL;
	uint32_t *first = &profile->first_buckets.items[stack];
	uintptr_t number = *first;

	if (number && profile->buckets.items[number - 1].attributes != attributes->attributes)
		number = map_number(&profile->bucket_numbers, key);
	if (number)
		return &profile->buckets.items[number - 1];
	if (!profile_has_room(profile, &profile->stacks) ||
	    !vector_push(&profile->buckets,
			 (struct bucket){ .attributes = attributes->attributes, .stack = stack }) ||
	    (*first && !map_set_number(&profile->bucket_numbers, key, profile->buckets.count)))
		return NULL;
	if (!*first)
		*first = (uint32_t)profile->buckets.count;
	return vector_last(&profile->buckets);
}

static struct bucket *find_bucket(struct ringtap_profile *profile,
				  struct recent_attributes *attributes, const struct sample *sample)
{
	struct locations *locations = symbolizer_locations(profile->symbolizer);
	uint64_t tag = sample->fields.chain_length || sample->state || sample->folded
			       ? 0
			       : locations_tag_of_ip(locations, sample);

	if (tag && tag == attributes->tag)
		return &profile->buckets.items[attributes->bucket];
	uint32_t stack =
		locations_find_stack(locations, sample) ? intern_stack(profile, locations) : 0;
	struct bucket *bucket = stack ? bucket_of(profile, attributes, stack) : NULL;

	if (bucket && tag) {
		attributes->tag = locations->frames.items[0].tag;
		attributes->bucket = (uint32_t)(bucket - profile->buckets.items);
	}
	return bucket;
}

struct ringtap_error *profile_check(const struct ringtap_profile *profile, uint32_t event)
{
	struct ringtap_source *source = profile->source;

	if (source && source->naming != profile->naming)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the profile's frames are gone"),
			"make a new profile after ringtap_session_forget()");
	if (source && event == RINGTAP_WALL_CLOCK && !ringtap_source_measure(source, 0)->is_time)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "%s does not hold wall time",
					      source->name),
				    "record it with `off_cpu`");
	return NULL;
}

struct ringtap_error *ringtap_profile_add(struct ringtap_profile *profile,
					  const struct ringtap_sample *fields)
{
	const struct sample *sample = sample_of(fields);

	if (unlikely(profile->source != sample->source ||
		     profile->naming != sample->source->naming)) {
		if (profile->source == sample->source)
			return profile_check(profile, 0);
		if (profile->source)
			return error_advise(
				error_new(RINGTAP_ERROR_INVALID,
					  "the profile holds samples of another source"),
				"make one profile for each session or recording");
		profile->source = sample->source;
		profile->symbolizer = sample->source->symbolizer;
		profile->naming = sample->source->naming;
	}
	struct recent_attributes *attributes = attributes_of(profile, sample);
	struct bucket *bucket = attributes ? find_bucket(profile, attributes, sample) : NULL;

	if (!bucket ||
	    (profile->keeps_times &&
	     !vector_push(&profile->timeline,
			  (struct timed_sample){ fields->time, fields->period,
						 (uint32_t)(bucket - profile->buckets.items) })))
		return profile_failure(profile);
	cost_add(&bucket->cost, (struct ringtap_cost){ 1, fields->period });
	return NULL;
}

bool profile_has_waits(const struct ringtap_profile *profile, uint32_t event)
{
	vector_for_each(bucket, &profile->buckets)
		if (bucket->attributes->is_wait && bucket_is_of(bucket, event))
			return true;
	return event == RINGTAP_WALL_CLOCK;
}

double ringtap_cost_percent(struct ringtap_cost part, struct ringtap_cost whole)
{
	if (whole.weight)
		return 100 * (double)part.weight / (double)whole.weight;
	return whole.samples ? 100 * (double)part.samples / (double)whole.samples : 0;
}
