#include "unwind/base.h"

#include "unwind/untabled.h"

enum {
	/* In bytes: how far callers are looked for, with and without other signs of a base. */
	NEAR = 512,
	FAR = 4096,
	/* A maker's record of a fiber, above its stack, may hold where to resume it. */
	STRAY_RETURN_ADDRESSES = 1,
	LOWEST_MAPPING = 64 * 1024,
};

/* An address that may be code could lie in a mapping whose record was lost. */
static bool is_junk(const struct walk *walk, uint64_t word)
{
	return word < LOWEST_MAPPING || word >> 48 || word - walk->last.sp + FAR < 2 * FAR ||
	       (word >> 31 == 1 && !walk->window.is_narrow);
}

static bool has_no_callers(struct rule_cache *cache, const struct walk *walk, uint64_t reach,
			   unsigned strays)
{
	const struct architecture *architecture = cache->source.architecture;
	const uint64_t sp = walk->last.sp;
	uint64_t word;

	for (uint64_t at = sp; at - sp < reach; at += architecture->word_size) {
		/* Only the end of a mapping or a hole stops the kernel at the end of a page. */
		if (!window_load_word(&walk->window, at, &word))
			return at % FAR == 0 && !walk->window.is_full;
		if (untabled_call_site(cache, walk, word & architecture->address_mask) >=
			    CALL_SITE_OF_TABLED &&
		    !strays--)
			return false;
	}
	return true;
}

bool base_is_reached(struct rule_cache *cache, struct walk *walk, enum stack_end end)
{
	const uint64_t return_address = walk->last.address + 1;

	if (walk->last.is_exact)
		return false;
	if (end == STACK_END_NO_MAPPING)
		return is_junk(walk, return_address) &&
		       has_no_callers(cache, walk, NEAR, STRAY_RETURN_ADDRESSES);
	if (end != STACK_END_NO_RULE)
		return false;
	if (untabled_call_site(cache, walk, return_address) != CALL_SITE_NONE)
		return has_no_callers(
			cache, walk,
			untabled_leads_to_trap(cache, walk, return_address) ? NEAR : FAR, 0);
	if (walk->count < 2 || !has_no_callers(cache, walk, NEAR, STRAY_RETURN_ADDRESSES))
		return false;
	walk->count--;
	return true;
}
