#include "unwind/base.h"

#include "unwind/calls.h"
#include "unwind/untabled.h"

enum {
	/* In bytes: how far callers are looked for, if there are other signs of a base. */
	NEAR = 512,
	PAGE = 4096,
	LOWEST_MAPPING = 64 * 1024,
};

/*
 * Any other address could be code in a mapping whose record was lost. Makers of stacks leave small
 * numbers, patterns such as 0xdeadbeef of either width, and pointers to the stack itself.
 */
static bool is_junk(const struct walk *walk, uint64_t word)
{
	const bool is_pattern = word >> 48 || (word >> 31 == 1 && !walk->window.is_narrow);

	return word < LOWEST_MAPPING || is_pattern || word - walk->last.sp + PAGE < 2 * PAGE;
}

static enum call_site site_of(struct rule_cache *cache, const struct walk *walk, uint64_t word)
{
	return untabled_call_site(cache, walk, word & cache->source.architecture->address_mask);
}

/* Only the end of a mapping or a hole stops the kernel at the end of a page. */
static bool is_end_of_memory(const struct walk *walk, uint64_t address)
{
	return address % PAGE == 0 && !walk->window.is_full;
}

/*
 * Whether no caller of the frame at `callee` lies just above. A maker's record of a fiber may hold
 * where to resume it, so `strays` return addresses pass, unless one is plainly that frame's own.
 */
static bool has_no_callers(struct rule_cache *cache, const struct walk *walk, uint64_t callee,
			   unsigned strays)
{
	const uint64_t sp = walk->last.sp;
	uint64_t word;

	for (uint64_t at = sp; at - sp < NEAR; at += cache->source.architecture->word_size) {
		if (!window_load_word(&walk->window, at, &word))
			return is_end_of_memory(walk, at) || walk->last.address + 1 == 0;
		const enum call_site site = site_of(cache, walk, word);

		if (site >= CALL_SITE_OF_TABLED &&
		    (!strays-- || (site == CALL_SITE_OF_TABLED &&
				   call_is_possible(cache, walk, word - 1, callee))))
			return false;
	}
	return true;
}

/*
 * Code that starts a fiber calls it through a pointer, and has nothing above it but other fibers'
 * stacks, which end in the same call. A large frame has its callers there.
 */
static bool starts_fiber(struct rule_cache *cache, const struct walk *walk)
{
	const uint64_t own = walk->last.address + 1;
	bool has_callers = false;
	uint64_t at = walk->last.sp, word;

	if (!untabled_calls_by_pointer(cache, walk, own) || !has_no_callers(cache, walk, 0, 0))
		return false;
	for (; window_load_word(&walk->window, at, &word);
	     at += cache->source.architecture->word_size) {
		/* With nothing between, that would be a recursion. */
		if (word == own)
			return has_callers;
		has_callers = has_callers || site_of(cache, walk, word) >= CALL_SITE_OF_TABLED;
	}
	return !has_callers && is_end_of_memory(walk, at);
}

/*
 * The kernel changes a thread's registers one by one as it delivers a signal. A walk from a mix of
 * old and new ones ends in the signal's frame, whose zeros look like a base.
 */
static bool may_be_torn(const struct architecture *architecture, const struct walk *walk)
{
	return architecture->is_in_signal_frame &&
	       architecture->is_in_signal_frame(&walk->window, walk->stack_pointers[0],
						walk->last.sp);
}

bool base_is_reached(struct rule_cache *cache, struct walk *walk, enum stack_end end,
		     unsigned strays)
{
	const uint64_t return_address = walk->last.address + 1;

	if (walk->last.is_exact || !walk->count || may_be_torn(cache->source.architecture, walk))
		return false;
	if (end == STACK_END_NO_MAPPING)
		return is_junk(walk, return_address) &&
		       has_no_callers(cache, walk, walk->addresses[walk->count - 1], strays);
	if (end != STACK_END_NO_RULE)
		return false;
	if (untabled_call_site(cache, walk, return_address) != CALL_SITE_NONE)
		return untabled_leads_to_trap(cache, walk, return_address)
			       ? has_no_callers(cache, walk, 0, 0)
			       : starts_fiber(cache, walk);
	if (walk->count < 2 || !has_no_callers(cache, walk, walk->addresses[walk->count - 2], 1))
		return false;
	walk->count--;
	return true;
}
