/* A walk is its steps, and a few second tries where those lead nowhere. */
#include "unwind/walk.h"

#include "unwind/base.h"
#include "unwind/calls.h"
#include "unwind/steps.h"
#include "unwind/untabled.h"

enum {
	/*
	 * In bytes: how far up the stack a copy of a saved stack pointer, and its target, may lie.
	 */
	SAVED_POINTER_REACH = 8192,
	SAVED_POINTER_TRIES = 8
};

static const struct doubt no_doubt = { DOUBT_NOTHING, 0 };

static enum stack_end try_steps(struct rule_cache *cache, struct walk *walk, struct frame from,
				struct doubt doubt)
{
	const enum stack_end end = steps_take(cache, walk, from, doubt);

	return base_is_reached(cache, walk, end, 1) ? STACK_END_ENTRY : end;
}

/* Whether a second try has got past a frame, to one that can have called it. */
static bool has_passed(struct rule_cache *cache, const struct walk *walk, uint32_t frame,
		       enum stack_end end)
{
	return (end == STACK_END_ENTRY || end == STACK_END_WINDOW) && walk->count > frame + 1 &&
	       untabled_call_site(cache, walk, walk->addresses[frame + 1] + 1) >=
		       CALL_SITE_OF_TABLED &&
	       call_is_possible(cache, walk, walk->addresses[frame + 1], walk->addresses[frame]);
}

/*
 * OpenSSL's hashes keep their caller's stack pointer just below their own, where the kernel copies
 * nothing. The frame holds it too, so each word that points up the stack is tried in its place.
 */
static bool guess_red_zone(struct rule_cache *cache, struct walk *walk, struct frame from,
			   enum stack_end *end)
{
	int tries = SAVED_POINTER_TRIES;
	uint64_t word;

	for (uint64_t at = from.sp;
	     tries && at - from.sp < SAVED_POINTER_REACH && window_load(&walk->window, at, &word);
	     at += 8) {
		if (word <= at || word - at > SAVED_POINTER_REACH)
			continue;
		tries--;
		walk->window.red_zone = word;
		*end = try_steps(cache, walk, from, no_doubt);
		walk->window.red_zone = 0;
		if (has_passed(cache, walk, 0, *end))
			return true;
	}
	return false;
}

/*
 * The tables of hand-written code can be wrong. And code that switches stacks returns on another
 * than the one that it was called on.
 */
static bool doubt_last_frame(struct rule_cache *cache, struct walk *walk, struct frame from,
			     enum stack_end *end)
{
	const uint32_t frame = walk->count - 1;

	if (*end != STACK_END_WINDOW && *end != STACK_END_NO_RULE) {
		*end = try_steps(cache, walk, from, (struct doubt){ DOUBT_TABLES, frame });
		if (has_passed(cache, walk, frame, *end))
			return true;
	}
	if (frame || walk->count > 1 || *end == STACK_END_ENTRY)
		return false;
	*end = try_steps(cache, walk, from, (struct doubt){ DOUBT_EPILOGUES, frame });
	if (has_passed(cache, walk, frame, *end))
		return true;
	*end = try_steps(cache, walk, from, (struct doubt){ DOUBT_JUMP, frame });
	return has_passed(cache, walk, frame, *end);
}

static bool may_have_wrong_rule(const struct walk *walk, enum stack_end end)
{
	if (end == STACK_END_WINDOW || end == STACK_END_NO_RULE)
		return walk->count == 1 && walk->last.is_exact && !walk->is_plain &&
		       !walk_has_switched(walk);
	return end == STACK_END_BAD_FRAME || (end == STACK_END_ENTRY && walk->count == 1) ||
	       (end == STACK_END_NO_MAPPING && !walk->last.is_exact);
}

static enum stack_end try_again(struct rule_cache *cache, struct walk *walk, struct frame from,
				enum stack_end end)
{
	if (walk->count > 1 && base_is_reached(cache, walk, end, 0))
		return STACK_END_ENTRY;
	if (!may_have_wrong_rule(walk, end))
		return end;
	if (walk->lacks_red_zone ? guess_red_zone(cache, walk, from, &end)
				 : doubt_last_frame(cache, walk, from, &end))
		return end;
	return try_steps(cache, walk, from, no_doubt);
}

enum stack_end walk_resume(struct rule_cache *cache, struct walk *walk, struct frame from)
{
	const enum stack_end end = steps_take(cache, walk, from, no_doubt);

	return likely(end == STACK_END_ENTRY && walk->count > 1)
		       ? end
		       : try_again(cache, walk, from, end);
}

enum stack_end walk_stack(struct rule_cache *cache, struct walk *walk)
{
	const struct architecture *architecture = cache->source.architecture;

	cache->work = 0;
	return walk_resume(cache, walk,
			   (struct frame){ .address = walk->first.pc,
					   .sp = walk->first.values[architecture->stack_register],
					   .fp = walk->first.values[architecture->frame_register],
					   .is_exact = true,
					   .has_all = true });
}
