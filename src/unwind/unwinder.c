#include "unwind/unwinder.h"

#include "format/overflow.h"
#include "process/proc.h"
#include "process/process_table.h"
#include "unwind/blocked.h"
#include "unwind/frame_chain.h"
#include "unwind/holes.h"
#include "unwind/switches.h"
#include "unwind/untabled.h"

/* The frames that lie beyond main() or a thread's start routine: the C library's, and the entry. */
enum {
	ROOT_FRAMES = 4,
	ROOT_SLOTS = 64
};

enum {
	PREFETCH_LIMIT = 4096
};

struct root {
	uint64_t owner; /* the thread's serial */
	uint64_t addresses[ROOT_FRAMES];
};

struct unwinder {
	const struct architecture *native; /* the cache has that of the sample at hand */
	struct rule_cache cache;
	struct link_cache links;
	uint64_t last_top; /* the stack pointer at which the last walk ended */
	bool joins;
	struct joiner *joiner;
	struct unwinder_guest *guest;
	struct buffer outer_bytes;
	struct root roots[ROOT_SLOTS];
	uint64_t chain[CHAIN_LIMIT];
	uint64_t stack_pointers[CHAIN_LIMIT];
	uint64_t frame_pointers[CHAIN_LIMIT];
};

struct unwinder *unwinder_new(struct rule_source source, bool joins, struct joiner *joiner)
{
	struct unwinder *unwinder = calloc(1, sizeof(*unwinder));

	if (unwinder) {
		unwinder->native = source.architecture;
		unwinder->cache.source = source;
		unwinder->joins = joins;
		unwinder->joiner = joiner;
	}
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	untabled_forget(&unwinder->cache);
	buffer_release(&unwinder->outer_bytes);
	free(unwinder);
}

void unwinder_note_places(struct unwinder *unwinder, struct fresh_places *fresh)
{
	if (unwinder->cache.fresh)
		memset(unwinder->cache.entries, 0, sizeof(unwinder->cache.entries));
	unwinder->cache.fresh = fresh;
}

void unwinder_invite(struct unwinder *unwinder, struct unwinder_guest *guest)
{
	unwinder->guest = guest;
}

struct rule_cache *unwinder_rules(struct unwinder *unwinder)
{
	return &unwinder->cache;
}

/* Returns false if a register is missing that every walk needs. */
static bool load_registers(const struct architecture *architecture, const struct sample *sample,
			   struct registers *registers)
{
	const uint64_t *value = sample->registers;
	const uint64_t word_mask = architecture->word_size == 8 ? UINT64_MAX : UINT32_MAX;
	bool has_pc = false;

	*registers = (struct registers){ 0 };
	for (uint64_t mask = sample->register_mask; mask; mask &= mask - 1, value++) {
		size_t bit = (size_t)__builtin_ctzll(mask);
		uint8_t number = bit < COUNT_OF(architecture->dwarf_numbers)
					 ? architecture->dwarf_numbers[bit]
					 : REGISTER_NONE;

		if (number == REGISTER_PC) {
			registers->pc = *value;
			has_pc = true;
		} else if (number != REGISTER_NONE) {
			registers->values[number] = *value & word_mask;
			registers->known |= UINT64_C(1) << number;
		}
	}
	return has_pc && registers->known >> architecture->stack_register & 1;
}

/* How many entries of the sample's chain come before its user part. */
static uint32_t kernel_part(const struct ringtap_sample *fields)
{
	uint32_t length = 0;

	while (length < fields->chain_length && fields->chain[length] != PERF_CONTEXT_USER)
		length++;
	return length;
}

/*
 * Another CPU has just written the window, and each word that a walk needs is found through the
 * one before. Asking for all of them at once, up to where the last walk ended, overlaps the waits.
 */
static void prefetch_window(const struct unwinder *unwinder, const struct window *window)
{
	uint64_t size = MIN(unwinder->last_top - window->start, MIN(window->size, PREFETCH_LIMIT));

	for (uint64_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch(window->bytes + offset);
}

/* Code that would switch stacks may be on the right one already, or next to the other. */
static enum stack_end cross_within_window(struct unwinder *unwinder, struct walk *walk)
{
	enum stack_end end = STACK_END_WINDOW;

	while (end == STACK_END_WINDOW && walk_has_switched(walk)) {
		struct walk further = *walk;

		end = switch_cross(&unwinder->cache, &further, walk->window);
		if (end != STACK_END_ENTRY &&
		    (further.count == walk->count || !walk_has_switched(&further) ||
		     further.last.fp == walk->last.fp))
			return STACK_END_WINDOW;
		*walk = further;
	}
	return end;
}

static enum stack_end walk_user_stack(struct unwinder *unwinder, const struct sample *sample,
				      struct walk *walk)
{
	const struct architecture *architecture = unwinder->cache.source.architecture;

	if (!sample->registers)
		return sample_in_kernel(sample) ? STACK_END_KERNEL_ONLY : STACK_END_UNREADABLE;
	if (!architecture || !load_registers(architecture, sample, &walk->first))
		return STACK_END_FOREIGN_CODE;
	walk->window =
		(struct window){ sample->stack, walk->first.values[architecture->stack_register],
				 sample->stack_size, .is_narrow = architecture->word_size == 4,
				 .is_full = sample->stack_size == sample->window };
	prefetch_window(unwinder, &walk->window);
	enum stack_end end = walk_stack(&unwinder->cache, walk);

	unwinder->last_top = walk->stack_pointers[walk->count - 1];
	if (unlikely(end == STACK_END_WINDOW && walk_has_switched(walk)))
		return cross_within_window(unwinder, walk);

	/* Within exec(), the registers are those of a program that is gone. */
	if (end == STACK_END_NO_MAPPING && sample_in_kernel(sample) && !sample->stack_size &&
	    walk->space) {
		walk->count = 0;
		return STACK_END_KERNEL_ONLY;
	}
	return end == STACK_END_WINDOW && sample->stack_size < MAX(sample->window, 1)
		       ? STACK_END_UNREADABLE
		       : end;
}

/*
 * The entries of the kernel's own chain that lie beyond the walk's last frame. The kernel followed
 * the frame pointer from the start, so we do too, until it is that frame's.
 */
static uint32_t rest_of_kernel_chain(const struct unwinder *unwinder, const struct sample *sample,
				     const struct walk *walk)
{
	uint64_t record = walk->first.values[unwinder->cache.source.architecture->frame_register];
	/* The marker and the pc come before the first return address. */
	uint32_t at = kernel_part(&sample->fields) + 2;

	for (; at < sample->fields.chain_length && record != walk->last.fp; at++)
		if (!window_load_word(&walk->window, record, &record))
			return sample->fields.chain_length;
	return at;
}

static void append_kernel_chain(const struct unwinder *unwinder, const struct sample *sample,
				uint32_t from, struct walk *walk)
{
	const struct architecture *architecture = unwinder->cache.source.architecture;
	const uint64_t mask = architecture ? architecture->address_mask : UINT64_MAX;

	for (uint32_t at = from; at < sample->fields.chain_length; at++)
		walk->addresses[walk->count++] = (sample->fields.chain[at] & mask) - 1;
}

static bool complete_by_frame_pointers(struct unwinder *unwinder, const struct sample *sample,
				       struct walk *walk)
{
	const struct root *root = &unwinder->roots[sample->thread->serial % ROOT_SLOTS];
	const uint32_t known = walk->count;

	append_kernel_chain(unwinder, sample, rest_of_kernel_chain(unwinder, sample, walk), walk);
	if (walk->count == known ||
	    !frame_chain_check(&unwinder->links, &unwinder->cache, walk, known - 1, known)) {
		walk->count = known;
		return false;
	}
	const uint64_t last = walk->addresses[walk->count - 1];

	walk->is_plain = false;
	/* The chain stops in the C library, whose own callers are those of any whole stack. */
	for (size_t i = 0; root->owner == sample->thread->serial && i < ROOT_FRAMES; i++) {
		if (root->addresses[i] != last)
			continue;
		while (++i < ROOT_FRAMES)
			walk->addresses[walk->count++] = root->addresses[i];
	}
	return true;
}

static void note_root(struct unwinder *unwinder, const struct sample *sample,
		      const struct walk *walk)
{
	struct root *root = &unwinder->roots[sample->thread->serial % ROOT_SLOTS];

	if (walk->count < ROOT_FRAMES)
		return;
	root->owner = sample->thread->serial;
	memcpy(root->addresses, walk->addresses + walk->count - ROOT_FRAMES,
	       sizeof(root->addresses));
}

static bool has_run_out(enum stack_end end)
{
	return end == STACK_END_WINDOW || end == STACK_END_UNREADABLE;
}

static bool complete_from_process(struct unwinder *unwinder, const struct sample *sample,
				  struct walk *walk)
{
	if (!unwinder->joiner || walk->window.is_narrow)
		return false;
	return walk_has_switched(walk)
		       ? joiner_cross(unwinder->joiner, &unwinder->cache, walk)
		       : joiner_complete(unwinder->joiner, &unwinder->cache, sample->thread, walk);
}

/* The callers of a frame that lasts as long as its thread are few, and never change. */
static bool complete_from_base(struct unwinder *unwinder, struct walk *walk)
{
	const uint32_t last = walk->count - 1;
	unsigned char bytes[KIB];
	struct walk base = { .space = walk->space,
			     .time = walk->time,
			     .window = { bytes, walk->last.fp, .size = sizeof(bytes) },
			     .addresses = walk->addresses + last,
			     .stack_pointers = walk->stack_pointers + last,
			     .limit = walk->limit - last };

	if (!walk->guide.step || !walk->guide.is_lasting(walk->guide.context, &walk->last) ||
	    proc_read_memory(walk->tid, walk->last.fp, bytes, sizeof(bytes)) != sizeof(bytes) ||
	    walk_resume(&unwinder->cache, &base, walk->last) != STACK_END_ENTRY)
		return false;
	walk->count = last + base.count;
	return true;
}

static enum stack_end join(struct unwinder *unwinder, const struct sample *sample,
			   struct walk *walk, enum stack_end end)
{
	if (!unwinder->joins || !walk->count || !sample->thread)
		return end;
	if (unlikely(end == STACK_END_UNREADABLE) && walk->tid)
		holes_fill(&unwinder->cache, walk, sample->window);
	if (likely(end == STACK_END_ENTRY))
		note_root(unwinder, sample, walk);
	else if (has_run_out(end) && (complete_from_base(unwinder, walk) ||
				      complete_by_frame_pointers(unwinder, sample, walk) ||
				      complete_from_process(unwinder, sample, walk)))
		return STACK_END_JOINED;
	return has_run_out(end) && walk_has_switched(walk) ? STACK_END_SWITCH : end;
}

/* The walk fills the unwinder's chain, behind the kernel's frames and a marker. */
static void begin_walk(struct unwinder *unwinder, const struct sample *sample, struct walk *walk)
{
	const struct ringtap_sample *fields = &sample->fields;
	const uint32_t length = kernel_part(fields);

	if (length)
		memcpy(unwinder->chain, fields->chain, length * sizeof(uint64_t));
	unwinder->chain[length] = PERF_CONTEXT_USER;
	if (unlikely(sample->register_abi == PERF_SAMPLE_REGS_ABI_32) && unwinder->native)
		unwinder->cache.source.architecture = unwinder->native->narrow;
	walk->space = sample->thread ? sample->thread->space : NULL;
	walk->time = fields->time;
	walk->tid = unwinder->cache.source.is_live ? fields->tid : 0;
	walk->addresses = unwinder->chain + length + 1;
	walk->stack_pointers = unwinder->stack_pointers;
	/* That leaves room for the sample's own chain, which a record bounds, and for a root. */
	walk->limit = CHAIN_LIMIT - RECORD_SIZE_MAX / 8 - 2 * ROOT_FRAMES;
	walk->count = 0;
	walk->is_plain = false;
	walk->frame_pointers = NULL;
	walk->outer_bytes = NULL;
	walk->outer.size = 0;
	walk->guide = (struct guide){ 0 };
	unwinder->cache.suspect_count = 0;
}

static void ask_guest(struct unwinder *unwinder, const struct sample *sample, struct walk *walk,
		      bool is_news)
{
	if (unwinder->guest && walk->space &&
	    unwinder->cache.source.architecture == unwinder->native)
		unwinder->guest->begin(unwinder->guest, sample, walk, is_news);
	walk->frame_pointers = walk->guide.step ? unwinder->frame_pointers : NULL;
	walk->outer_bytes = walk->guide.step ? &unwinder->outer_bytes : NULL;
}

/* Whether the walk has met a runtime that did not take part in it. It then must be made again. */
static bool meets_runtime(struct unwinder *unwinder, const struct sample *sample, struct walk *walk)
{
	struct rule_cache *cache = &unwinder->cache;
	bool is_news = false;

	while (unlikely(cache->suspect_count) && unwinder->guest) {
		struct binary *binary = cache->suspects[--cache->suspect_count];

		is_news |= binary->is_probed ? binary->runtimes != 0
					     : unwinder->guest->probe(unwinder->guest, binary);
	}
	if (likely(!is_news))
		return false;
	const bool had_guide = walk->guide.step;

	if (had_guide)
		unwinder->guest->finish(unwinder->guest, cache, walk, 0, STACK_END_NONE);
	ask_guest(unwinder, sample, walk, true);
	return walk->guide.step && !had_guide;
}

static enum stack_end let_guest_finish(struct unwinder *unwinder, struct sample *sample,
				       struct walk *walk, uint32_t walked, enum stack_end end)
{
	sample->has_managed_frames = walk->guide.step;
	return walk->guide.step ? unwinder->guest->finish(unwinder->guest, &unwinder->cache, walk,
							  MIN(walked, walk->count), end)
				: end;
}

static void end_walk(struct unwinder *unwinder, struct sample *sample, struct walk *walk,
		     enum stack_end end)
{
	const uint32_t start = (uint32_t)(walk->addresses - unwinder->chain);

	if (!walk->count && !sample_in_kernel(sample))
		walk->addresses[walk->count++] = sample->fields.ip;
	unwinder->cache.source.architecture = unwinder->native;
	sample_set_end(sample, end);
	sample->fields.chain = unwinder->chain;
	sample->fields.chain_length = walk->count ? start + walk->count : start - 1;
	sample->noted_frames = walk->is_plain && walk->count ? walk->count + 1 : 0;
}

void unwinder_unwind(struct unwinder *unwinder, struct sample *sample)
{
	struct walk walk;

	begin_walk(unwinder, sample, &walk);
	ask_guest(unwinder, sample, &walk, false);
	enum stack_end end = walk_user_stack(unwinder, sample, &walk);

	if (meets_runtime(unwinder, sample, &walk))
		end = walk_user_stack(unwinder, sample, &walk);
	const uint32_t walked = walk.count;

	end = join(unwinder, sample, &walk, end);
	end_walk(unwinder, sample, &walk, let_guest_finish(unwinder, sample, &walk, walked, end));
}

void unwinder_adopt_chain(struct unwinder *unwinder, struct sample *sample)
{
	const uint32_t leaf = kernel_part(&sample->fields) + 1;
	struct walk walk;

	if (leaf >= sample->fields.chain_length) {
		sample_set_end(sample, sample_in_kernel(sample) ? STACK_END_KERNEL_ONLY
								: STACK_END_FRAME_POINTERS);
		return;
	}
	begin_walk(unwinder, sample, &walk);
	enum stack_end end = walk_user_stack(unwinder, sample, &walk);
	uint32_t known = walk.count;

	if (sample->registers && has_run_out(end)) {
		append_kernel_chain(unwinder, sample, rest_of_kernel_chain(unwinder, sample, &walk),
				    &walk);
	} else if (end != STACK_END_ENTRY && end != STACK_END_KERNEL_ONLY) {
		/* The kernel's chain is all there is, and nothing vouches for it. */
		walk.addresses[0] = sample->fields.chain[leaf];
		walk.count = known = 1;
		append_kernel_chain(unwinder, sample, leaf + 1, &walk);
	}
	/* A walk that got further is ended at the same place, so that all stacks have one root. */
	const bool is_sound =
		frame_chain_check(&unwinder->links, &unwinder->cache, &walk, 0, known);

	walk.is_plain = false;
	if (end != STACK_END_ENTRY && end != STACK_END_KERNEL_ONLY)
		end = is_sound && has_run_out(end) ? STACK_END_ENTRY : STACK_END_FRAME_POINTERS;
	end_walk(unwinder, sample, &walk, end);
}

bool unwinder_unwind_blocked(struct unwinder *unwinder, struct sample *sample)
{
	AUTO(stack_copy_release) struct stack_copy copy = { 0 };
	enum stack_end end = STACK_END_NONE;
	struct walk walk;

	begin_walk(unwinder, sample, &walk);
	if (!unwinder->cache.source.architecture)
		return true;
	ask_guest(unwinder, sample, &walk, false);
	const bool has_memory = blocked_walk(&unwinder->cache, &walk, &copy, &end) &&
				(!meets_runtime(unwinder, sample, &walk) ||
				 blocked_walk(&unwinder->cache, &walk, &copy, &end));

	end = let_guest_finish(unwinder, sample, &walk, has_memory ? walk.count : 0, end);
	if (walk.count && has_memory)
		end_walk(unwinder, sample, &walk, end);
	return has_memory;
}
