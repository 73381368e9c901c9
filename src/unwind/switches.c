#include "unwind/switches.h"

#include "unwind/calls.h"

/* Returns its address, or 0. */
static uint64_t find_skipped(const struct rule_cache *cache, const struct walk *walk,
			     const uint64_t addresses[3])
{
	const struct mapping *home = address_space_find(walk->space, addresses[1], walk->time);
	uint64_t around[3], own = addresses[1], call;
	AUTO(image_release) struct image *image = rule_image_of(&cache->source, home, &own);

	for (size_t i = 0; i < COUNT_OF(around); i++)
		around[i] = address_space_find(walk->space, addresses[i], walk->time) == home
				    ? addresses[i] - addresses[1] + own
				    : 0;
	return image && go_find_call_of_switch(cache->source.architecture, image, around, &call)
		       ? addresses[1] + call - own
		       : 0;
}

bool switch_find_skipped(struct rule_cache *cache, const struct walk *walk, uint64_t inner,
			 uint64_t address, uint64_t next, uint64_t *skipped)
{
	const uint64_t around[] = { inner, address, next };
	const uint64_t tag =
		hash_bytes(around, sizeof(around)) ^ address_space_salt(walk->space, walk->time);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag)
		*entry = (struct cached_rule){ tag, .answer = find_skipped(cache, walk, around) };
	*skipped = entry->answer;
	return entry->answer;
}

static bool add_skipped(struct rule_cache *cache, struct walk *walk, uint64_t next)
{
	uint64_t *last = &walk->addresses[walk->count - 1];

	if (walk->switch_rule.frame_pointer_slot)
		return true;
	walk->stack_pointers[walk->count] = walk->last.fp;
	return switch_find_skipped(cache, walk, walk->count > 1 ? last[-1] : 0, *last, next,
				   last + 1) &&
	       walk->count++;
}

enum stack_end switch_cross(struct rule_cache *cache, struct walk *walk, struct window window)
{
	const uint64_t record = walk->last.fp;
	struct frame caller = { .sp = record + walk->switch_rule.frame_offset * UINT64_C(8) };

	if (!window_load(&window, record, &caller.fp) ||
	    !window_load(&window, record + 8, &caller.address))
		return STACK_END_WINDOW;
	caller.address = (caller.address & cache->source.architecture->address_mask) - 1;
	if (walk->count + 3 > walk->limit || !add_skipped(cache, walk, caller.address) ||
	    !call_is_possible(cache, walk, caller.address, walk->addresses[walk->count - 1]))
		return STACK_END_BAD_FRAME;
	struct walk rest = *walk;

	rest.window = window;
	rest.addresses += walk->count;
	rest.stack_pointers += walk->count;
	rest.frame_pointers = NULL;
	rest.limit -= walk->count;
	const enum stack_end end = walk_resume(cache, &rest, caller);

	walk->count += rest.count;
	walk->last = rest.last;
	walk->switch_rule = rest.switch_rule;
	walk->goroutine = rest.goroutine;
	walk->is_plain = false;
	return end;
}
