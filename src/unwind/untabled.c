#include "unwind/untabled.h"

enum {
	/* A record that lies further from the stack pointer than this is taken for a stray value.
	 */
	FRAME_LIMIT = 64 * 1024,
	/* Nothing is mapped so low. */
	LOWEST_CODE = 4096,
	/* Generated code is replaced without notice, so what it showed is cached for 2^28 ns. */
	EPOCH_BITS = 28
};

enum question {
	QUESTION_CALL_SITE = 1,
	QUESTION_RULE,
	QUESTION_EXACT_RULE
};

static uint64_t tag_of(const struct walk *walk, enum question question, uint64_t address)
{
	return address ^ address_space_salt(walk->space, walk->time) ^
	       hash_u64((walk->time >> EPOCH_BITS) << 2 | question);
}

enum call_site untabled_call_site(struct rule_cache *cache, const struct walk *walk, uint64_t word)
{
	const struct mapping *mapping =
		word < LOWEST_CODE ? NULL : address_space_find(walk->space, word - 1, walk->time);

	if (!mapping)
		return CALL_SITE_UNMAPPED;
	const uint64_t tag = tag_of(walk, QUESTION_CALL_SITE, word);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		if ((cache->work += SEARCH_COST) > WORK_LIMIT)
			return CALL_SITE_OTHER;
		entry->tag = tag;
		entry->rule.kind = rule_call_site(&cache->source, mapping, walk->tid, word);
	}
	return entry->rule.kind;
}

/* A copy of the frame's own return address is none: the last hidden one would lead elsewhere. */
static bool holds_return_address(struct rule_cache *cache, const struct walk *walk,
				 const struct frame *frame)
{
	const uint64_t mask = cache->source.architecture->address_mask;

	for (uint64_t at = frame->sp, word; at < frame->fp && window_load(&walk->window, at, &word);
	     at += 8)
		if ((frame->is_exact || (word & mask) != frame->address + 1) &&
		    untabled_call_site(cache, walk, word & mask) >= CALL_SITE_PUSHED)
			return true;
	return false;
}

enum stack_end untabled_read_record(struct rule_cache *cache, const struct walk *walk,
				    const struct frame *frame, struct frame_record *record)
{
	if (frame->fp - frame->sp >= FRAME_LIMIT || frame->fp % 8 ||
	    holds_return_address(cache, walk, frame))
		return STACK_END_NO_RULE;
	if (!window_load(&walk->window, frame->fp, &record->frame_pointer) ||
	    !window_load(&walk->window, frame->fp + 8, &record->return_address))
		return STACK_END_WINDOW;
	enum call_site site = untabled_call_site(
		cache, walk, record->return_address & cache->source.architecture->address_mask);

	/* If a function with tables was called, the record is that one's. */
	return site == CALL_SITE_UNMAPPED || site == CALL_SITE_OF_TABLED ? STACK_END_NO_RULE
									 : STACK_END_NONE;
}

static struct binary *generated_at(const struct walk *walk, uint64_t address)
{
	const struct mapping *mapping = address_space_find(walk->space, address, walk->time);

	return mapping && mapping->binary->pid ? mapping->binary : NULL;
}

struct rule untabled_rule(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			  bool is_exact)
{
	const uint64_t tag = tag_of(walk, is_exact ? QUESTION_EXACT_RULE : QUESTION_RULE, address);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag == tag)
		return entry->rule;
	const struct mapping *mapping = address_space_find(walk->space, address, walk->time);

	if (!mapping || (cache->work += INFERENCE_COST) > WORK_LIMIT)
		return (struct rule){ .kind = RULE_NO_BINARY };
	entry->tag = tag;
	return entry->rule = rule_follow(&cache->source, mapping, walk->tid, address, is_exact);
}

void untabled_note_lack_of_record(const struct walk *walk, uint64_t address)
{
	struct binary *binary = generated_at(walk, address);

	if (binary)
		atomic_store_explicit(&binary->lacks_records, true, memory_order_relaxed);
}

/* Code that saves the frame pointer ends alike whether or not it has also set it. */
bool untabled_has_record(struct rule_cache *cache, const struct walk *walk, uint64_t address)
{
	struct binary *binary = generated_at(walk, address);

	if (!binary)
		return true;
	struct rule rule = untabled_rule(cache, walk, address, false);

	if (rule.kind == RULE_FROM_FRAME_POINTER)
		return true;
	if (rule.kind == RULE_FROM_STACK_POINTER ? rule.frame_pointer_slot != rule.return_slot + 1
						 : rule.kind != RULE_NO_TABLES)
		return false;
	return !atomic_load_explicit(&binary->lacks_records, memory_order_relaxed);
}
