#include "unwind/untabled.h"

#include "base/intern.h"
#include "process/proc.h"
#include "unwind/shapes.h"
#include "unwind/tables.h"

enum {
	/* A record that lies further from the stack pointer is taken for a stray value. */
	FRAME_LIMIT = 64 * 1024,
	/* Nothing is mapped so low. */
	LOWEST_CODE = 4096,
	/* Generated code is replaced without notice, so what it showed is cached for 2^28 ns. */
	EPOCH_BITS = 28,
	/* Where that matters, this many of its bytes are compared about every 2^21 ns. */
	COMPARED_SIZE = 16,
	COMPARISON_BITS = 20
};

enum question {
	QUESTION_INFERENCE,
	QUESTION_CALL_SITE,
	QUESTION_TRAP,
	QUESTION_POINTER,
	QUESTION_EXACT_RETURNS,
	QUESTION_RETURNS,
	QUESTION_RULE,
	QUESTION_EXACT_RULE,
	QUESTION_COUNT
};

static uint64_t tag_of(const struct walk *walk, enum question question, uint64_t address)
{
	return address ^ address_space_salt(walk->space, walk->time) ^
	       hash_u64((walk->time >> EPOCH_BITS) * QUESTION_COUNT + question);
}

/* The code that a walk has met at some address, and that address in it. */
struct site {
	struct code code;
	struct image *image;
	uint64_t address;
};

static void site_release(struct site *site)
{
	image_release(&site->image);
}

static struct site site_at(const struct rule_cache *cache, const struct walk *walk,
			   uint64_t address)
{
	struct image *image = rule_image_of(
		&cache->source, address_space_find(walk->space, address, walk->time), &address);

	return (struct site){ { cache->source.architecture, image, walk->tid }, image, address };
}

static enum call_site find_call_site(const struct rule_cache *cache, const struct walk *walk,
				     uint64_t return_address)
{
	AUTO(site_release) struct site call = site_at(cache, walk, return_address - 1);
	uint64_t callee, start, size;

	if (!code_follows_call(call.code, call.address + 1))
		return call.image ? CALL_SITE_NONE : CALL_SITE_PUSHED;
	return call.image && code_find_callee(call.code, call.address + 1, &callee) &&
			       tables_find_function(call.image, callee, &start, &size) &&
			       start == callee && !code_linkage_table(call.image, callee)
		       ? CALL_SITE_OF_TABLED
		       : CALL_SITE_OTHER;
}

enum call_site untabled_call_site(struct rule_cache *cache, const struct walk *walk, uint64_t word)
{
	if (word < LOWEST_CODE || !address_space_find(walk->space, word - 1, walk->time))
		return CALL_SITE_UNMAPPED;
	const uint64_t tag = tag_of(walk, QUESTION_CALL_SITE, word);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		if ((cache->work += SEARCH_COST) > WORK_LIMIT)
			return CALL_SITE_OTHER;
		*entry = (struct cached_rule){ tag, .answer = find_call_site(cache, walk, word) };
	}
	return (enum call_site)entry->answer;
}

bool untabled_calls_by_pointer(struct rule_cache *cache, const struct walk *walk,
			       uint64_t return_address)
{
	const uint64_t tag = tag_of(walk, QUESTION_POINTER, return_address);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		AUTO(site_release) struct site call = site_at(cache, walk, return_address - 1);
		uint64_t callee;

		*entry = (struct cached_rule){ tag, .answer = !code_find_callee(
							    call.code, call.address + 1, &callee) };
	}
	return entry->answer;
}

bool untabled_leads_to_trap(struct rule_cache *cache, const struct walk *walk, uint64_t address)
{
	const uint64_t tag = tag_of(walk, QUESTION_TRAP, address);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		AUTO(site_release) struct site site = site_at(cache, walk, address);

		*entry = (struct cached_rule){ tag, .answer = code_leads_to_trap(site.code,
										 site.address) };
	}
	return entry->answer;
}

/* A copy of the frame's own return address is none: the last hidden one would lead elsewhere. */
static bool holds_return_address(struct rule_cache *cache, const struct walk *walk,
				 const struct frame *frame, uint64_t top)
{
	const struct architecture *architecture = cache->source.architecture;
	const uint64_t mask = architecture->address_mask;

	for (uint64_t at = frame->sp, word; at < top && window_load_word(&walk->window, at, &word);
	     at += architecture->word_size)
		if ((frame->is_exact || (word & mask) != frame->address + 1) &&
		    untabled_call_site(cache, walk, word & mask) >= CALL_SITE_PUSHED)
			return true;
	return false;
}

enum stack_end untabled_read_record(struct rule_cache *cache, const struct walk *walk,
				    const struct frame *frame, struct frame_record *record)
{
	const struct architecture *architecture = cache->source.architecture;

	if (frame->fp - frame->sp >= FRAME_LIMIT || frame->fp % architecture->word_size ||
	    holds_return_address(cache, walk, frame, frame->fp))
		return STACK_END_NO_RULE;
	if (!window_load_word(&walk->window, frame->fp, &record->frame_pointer) ||
	    !window_load_word(&walk->window, frame->fp + architecture->word_size,
			      &record->return_address))
		return STACK_END_WINDOW;
	enum call_site site = untabled_call_site(
		cache, walk, record->return_address & architecture->address_mask);

	/* If a function with tables was called, the record is that one's. */
	return site == CALL_SITE_UNMAPPED || site == CALL_SITE_OF_TABLED ? STACK_END_NO_RULE
									 : STACK_END_NONE;
}

static struct binary *generated_at(const struct walk *walk, uint64_t address)
{
	const struct mapping *mapping = address_space_find(walk->space, address, walk->time);

	return mapping && (mapping->binary->pid || mapping->binary->absence == ABSENCE_NOT_ELF)
		       ? mapping->binary
		       : NULL;
}

static struct inference *inference_of_process(struct rule_cache *cache, const struct walk *walk)
{
	const uint64_t tag = tag_of(walk, QUESTION_INFERENCE, 0);
	__auto_type slot = &cache->generated[walk->space->serial % COUNT_OF(cache->generated)];

	if (slot->tag != tag)
		inference_release(&slot->inference);
	slot->tag = tag;
	return &slot->inference;
}

static struct rule guess(struct rule_cache *cache, struct inference *inference,
			 const struct site *site, bool is_exact)
{
	const struct architecture *architecture = site->code.architecture;
	const bool pushes = !architecture->has_link_register;
	struct prologue frame;
	struct row row;
	uint32_t cost = 0;

	if (!is_exact && pushes && code_uses_frame_pointer(site->code, site->address + 1))
		return (struct rule){ RULE_FROM_FRAME_POINTER, .frame_offset = 2, .return_slot = 1,
				      .frame_pointer_slot = 2 };
	const bool found =
		prologues_guess(&inference->prologues, site->code, rule_cache_shortage(cache),
				site->address, is_exact, &cost, &frame);

	cache->work += cost;
	if (found) {
		prologue_make_row(architecture, &frame, &row);
		return rule_of_row(architecture, &row);
	}
	if (is_exact && pushes && code_passes_on(site->code, site->address))
		return (struct rule){ RULE_FROM_STACK_POINTER, .frame_offset = 1,
				      .return_slot = 1 };
	return (struct rule){ .kind = RULE_NO_TABLES };
}

static struct rule ask_jitdump(struct rule_cache *cache, const struct walk *walk, uint64_t address)
{
	__auto_type slot = &cache->generated[walk->space->serial % COUNT_OF(cache->generated)];
	const int32_t pid = address_space_find(walk->space, address, walk->time)->binary->pid;
	AUTO_CLOSE int fd =
		pid ? jit_files_open_dump(binary_store_jit_files(cache->source.binaries), pid) : -1;

	if (fd < 0)
		return (struct rule){ .kind = RULE_NO_TABLES };
	if (slot->owner != walk->space->serial)
		jit_tables_release(&slot->tables);
	slot->owner = walk->space->serial;
	return jit_tables_find_rule(&slot->tables, cache->source.architecture,
				    rule_cache_shortage(cache), fd, address, walk->time);
}

static struct rule follow_generated(struct rule_cache *cache, const struct walk *walk,
				    const struct site *site, bool is_exact)
{
	struct inference *inference = inference_of_process(cache, walk);
	struct rule rule = { .kind = RULE_NO_TABLES };
	struct row row;

	if (epilogues_find_row(&inference->epilogues, site->code, rule_cache_shortage(cache),
			       site->address, is_exact, &row))
		rule = rule_of_row(site->code.architecture, &row);
	cache->work += row.cost;
	if (!rule_is_quick(rule))
		rule = ask_jitdump(cache, walk, site->address);
	if (rule_is_quick(rule))
		return rule;
	return walk->tid ? guess(cache, inference, site, is_exact)
			 : (struct rule){ .kind = RULE_NO_BINARY };
}

/* A file's ways out have been tried by rule_find(). */
static struct rule find_rule(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			     bool is_exact)
{
	AUTO(site_release) struct site site = site_at(cache, walk, address);

	if (site.code.architecture->word_size != 8)
		return (struct rule){ .kind = RULE_NO_TABLES };
	if (!site.image)
		return follow_generated(cache, walk, &site, is_exact);
	struct inference *inference = tables_lock_inference(site.image);
	const struct rule rule = inference ? guess(cache, inference, &site, is_exact)
					   : (struct rule){ .kind = RULE_NO_BINARY };

	tables_unlock(site.image);
	return rule;
}

/* Compares the code at an address with how it was before. A change is remembered for good. */
static bool has_changed(struct rule_cache *cache, const struct walk *walk, uint64_t address)
{
	const uint64_t tag = hash_u64(address ^ address_space_salt(walk->space, walk->time));
	struct cached_rule *entry = rule_cache_entry(cache, tag);
	const uint32_t period = (uint32_t)(walk->time >> COMPARISON_BITS) | 1;
	unsigned char bytes[COMPARED_SIZE] = { 0 };

	if (entry->tag == tag && (!entry->look.period || entry->look.period == period))
		return !entry->look.period;
	if (!walk->tid || !proc_read_memory(walk->tid, address, bytes, sizeof(bytes)))
		return false;
	const uint32_t hash = (uint32_t)hash_bytes(bytes, sizeof(bytes));
	const bool differs = entry->tag == tag && entry->look.hash != hash;

	*entry = (struct cached_rule){ tag, .look = { hash, differs ? 0 : period } };
	return differs;
}

struct rule untabled_rule(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			  bool is_exact)
{
	const uint64_t tag = tag_of(walk, is_exact ? QUESTION_EXACT_RULE : QUESTION_RULE, address);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag == tag)
		return entry->rule;
	if (!address_space_find(walk->space, address, walk->time) ||
	    (cache->work += SEARCH_COST) > WORK_LIMIT)
		return (struct rule){ .kind = RULE_NO_BINARY };
	const struct rule rule = find_rule(cache, walk, address, is_exact);

	if (rule.kind == RULE_FROM_STACK_POINTER && generated_at(walk, address))
		has_changed(cache, walk, address);
	*entry = (struct cached_rule){ tag, .rule = rule };
	return rule;
}

bool untabled_may_be_replaced(struct rule_cache *cache, const struct walk *walk,
			      const struct frame *frame, uint64_t top)
{
	return generated_at(walk, frame->address) &&
	       holds_return_address(cache, walk, frame, top) &&
	       has_changed(cache, walk, frame->address);
}

bool untabled_returns_plainly(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			      bool is_exact)
{
	const uint64_t tag =
		tag_of(walk, is_exact ? QUESTION_EXACT_RETURNS : QUESTION_RETURNS, address);
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		if ((cache->work += SEARCH_COST) > WORK_LIMIT)
			return false;
		AUTO(site_release) struct site site = site_at(cache, walk, address);
		struct row row;

		entry->tag = tag;
		entry->answer =
			!site.image && walk->tid &&
			epilogues_find_row(&inference_of_process(cache, walk)->epilogues, site.code,
					   rule_cache_shortage(cache), address, is_exact, &row);
	}
	return entry->answer;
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
	struct rule rule = untabled_rule(cache, walk, address, false);

	if (rule.kind == RULE_FROM_FRAME_POINTER)
		return true;
	if (rule.kind == RULE_FROM_STACK_POINTER
		    ? !binary || rule.frame_pointer_slot != rule.return_slot + 1
		    : rule.kind != RULE_NO_TABLES)
		return false;
	return !binary || !atomic_load_explicit(&binary->lacks_records, memory_order_relaxed);
}

void untabled_forget(struct rule_cache *cache)
{
	for (size_t i = 0; i < COUNT_OF(cache->generated); i++) {
		inference_release(&cache->generated[i].inference);
		jit_tables_release(&cache->generated[i].tables);
	}
}
