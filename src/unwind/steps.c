#include "unwind/steps.h"

#include "unwind/calls.h"
#include "unwind/untabled.h"

/* What a step gives if there is another frame to go on from. */
#define GO_ON STACK_END_NONE
/* Not an end: a rule needs a register that the quick steps did not keep track of. */
#define START_OVER STACK_END_COUNT
/* The last return address was put there by the stack's maker. It is the base, and no frame. */
#define PLANTED (STACK_END_COUNT + 1)

/* The most that a runtime is taken to move the stack pointer for a call. */
enum {
	ARGUMENTS_LIMIT = 256
};

struct walker {
	struct rule_cache *cache;
	const struct architecture *architecture;
	struct walk *walk;
	struct doubt doubt;
	struct registers all;
	struct frame callee; /* of a frame whose stack pointer is in doubt */
};

static void note_suspect(struct rule_cache *cache, struct binary *binary)
{
	if ((!binary->is_probed || binary->runtimes) &&
	    cache->suspect_count < COUNT_OF(cache->suspects) &&
	    (!cache->suspect_count || cache->suspects[cache->suspect_count - 1] != binary))
		cache->suspects[cache->suspect_count++] = binary;
}

static struct rule find_and_cache(struct rule_cache *cache, const struct address_space *space,
				  uint64_t time, uint64_t address, bool is_exact,
				  struct cached_rule *entry, uint64_t tag)
{
	/* The slow step that this asks for ends the walk. */
	if (cache->work > WORK_LIMIT)
		return (struct rule){ .kind = RULE_ROW };
	AUTO(image_release) struct image *image = NULL;
	const struct mapping *mapping = address_space_find(space, address, time);
	struct row row;
	struct rule rule = rule_find(&cache->source, mapping, address, is_exact, &row, &image);

	cache->work += SEARCH_COST + row.cost;
	if (image)
		note_suspect(cache, mapping->binary);
	if (cache->fresh && image &&
	    !vector_push(&cache->fresh->all,
			 (struct fresh_place){ mapping->binary, mapping_place(mapping, address) }))
		cache->fresh->ran_out_of_memory = true;
	if (rule.kind != RULE_NO_MAPPING)
		*entry = (struct cached_rule){ tag, .rule = rule };
	return rule;
}

static inline struct rule rule_at(struct rule_cache *cache, const struct address_space *space,
				  uint64_t time, uint64_t salt, uint64_t address, bool is_exact)
{
	uint64_t tag = (address << 1 | is_exact) ^ salt;
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (likely(entry->tag == tag))
		return entry->rule;
	return find_and_cache(cache, space, time, address, is_exact, entry, tag);
}

static inline enum stack_end move_to_caller(const struct walker *walker, struct frame *frame,
					    uint64_t return_address, uint64_t sp, uint64_t fp)
{
	return_address &= walker->architecture->address_mask;
	*frame = (struct frame){ .address = return_address - 1, .sp = sp, .fp = fp };
	/* Threads and coroutines that mark their base in no other way end in a zero. */
	return likely(return_address) ? GO_ON : STACK_END_ENTRY;
}

static inline enum stack_end step_by_rule(const struct walker *walker, struct frame *frame,
					  struct rule rule)
{
	const struct window *window = &walker->walk->window;
	uint64_t top = (rule.kind == RULE_FROM_STACK_POINTER ? frame->sp : frame->fp) +
		       rule.frame_offset * UINT64_C(8);
	uint64_t return_address, fp = frame->fp;

	/* This function's own frame record, where its frame pointer points, gives its top away. */
	if (unlikely(frame->sp_is_bound) && rule.kind == RULE_FROM_STACK_POINTER) {
		if (!rule.frame_pointer_slot)
			return STACK_END_NO_RULE;
		top = frame->fp + rule.frame_pointer_slot * UINT64_C(8);
	}
	if (unlikely(top < frame->sp + (rule.return_slot != 0)))
		return STACK_END_BAD_FRAME;

	if (likely(rule.return_slot)) {
		if (!window_load(window, top - rule.return_slot * UINT64_C(8), &return_address))
			return STACK_END_WINDOW;
	} else if (frame->is_exact) {
		return_address = walker->all.values[walker->architecture->return_column];
	} else {
		return STACK_END_BAD_FRAME;
	}
	/* A slot below the window was popped by an epilogue, so the register is right as it is. */
	if (rule.frame_pointer_slot)
		window_load(window, top - rule.frame_pointer_slot * UINT64_C(8), &fp);
	return move_to_caller(walker, frame, return_address, top, fp);
}

/* Code that was interrupted just anywhere, and read later, needs a real call to bear it out. */
static bool is_borne_out(const struct walker *walker, const struct frame *frame,
			 const struct frame *caller)
{
	const enum call_site site =
		untabled_call_site(walker->cache, walker->walk, caller->address + 1);

	if (site == CALL_SITE_OF_TABLED)
		return call_is_possible(walker->cache, walker->walk, caller->address,
					frame->address);
	return site >= (frame->is_exact ? CALL_SITE_OTHER : CALL_SITE_PUSHED);
}

/* HotSpot moves the stack pointer to call an interpreted method. A frame record says how far. */
static bool settle_stack_pointer(const struct walker *walker, struct frame *frame, struct rule rule)
{
	const uint64_t sp = frame->fp - (rule.frame_offset - rule.frame_pointer_slot) * UINT64_C(8);

	if (sp == frame->sp ||
	    untabled_returns_plainly(walker->cache, walker->walk, walker->callee.address,
				     walker->callee.is_exact))
		return true;
	if (sp - frame->sp > ARGUMENTS_LIMIT ||
	    !untabled_has_record(walker->cache, walker->walk, frame->address))
		return false;
	frame->sp = sp;
	return true;
}

/* Steps by what the code itself shows. `otherwise` is the end if it shows nothing. */
static enum stack_end step_by_code(struct walker *walker, struct frame *frame, struct rule rule,
				   enum stack_end otherwise)
{
	struct frame caller = *frame;

	if (!rule_is_quick(rule))
		return otherwise;
	if (frame->sp_is_in_doubt && rule.kind == RULE_FROM_STACK_POINTER &&
	    rule.frame_pointer_slot && !settle_stack_pointer(walker, &caller, rule))
		return otherwise;
	enum stack_end end = step_by_rule(walker, &caller, rule);

	/* A frame record of two zeros ends the chain. */
	if (end == STACK_END_WINDOW ||
	    (end == STACK_END_ENTRY && !caller.fp && rule.kind == RULE_FROM_FRAME_POINTER))
		return end;
	if (end != GO_ON || !is_borne_out(walker, frame, &caller) ||
	    (rule.kind == RULE_FROM_STACK_POINTER &&
	     untabled_may_be_replaced(walker->cache, walker->walk, frame, caller.sp - 8)))
		return otherwise;
	if (rule.kind == RULE_FROM_STACK_POINTER && !frame->is_exact && rule.frame_pointer_slot &&
	    caller.sp - rule.frame_pointer_slot * UINT64_C(8) != frame->fp)
		untabled_note_lack_of_record(walker->walk, frame->address);
	walker->callee = *frame;
	*frame = caller;
	frame->sp_is_in_doubt = rule.kind == RULE_FROM_FRAME_POINTER;
	return GO_ON;
}

static bool step_by_guide(const struct walk *walk, struct frame *frame)
{
	if (!walk->guide.step || !walk->guide.step(walk->guide.context, walk, frame))
		return false;
	if (!frame->end)
		frame->has_all = frame->is_exact = false;
	return true;
}

static enum stack_end take_end(struct frame *frame)
{
	const enum stack_end end = frame->end;

	frame->end = GO_ON;
	return end;
}

static enum stack_end step_without_tables(struct walker *walker, struct frame *frame)
{
	const struct architecture *architecture = walker->architecture;
	const struct walk *walk = walker->walk;
	struct frame_record record;

	if (step_by_guide(walk, frame))
		return take_end(frame);
	enum stack_end end = untabled_read_record(walker->cache, walk, frame, &record);
	/* A function that has yet to save the link register, or never does, leaves no trace. */
	const bool may_be_leaf = architecture->has_link_register && frame->is_exact &&
				 (end != GO_ON || walker->all.values[architecture->return_column] !=
							  record.return_address);

	if (end != GO_ON || may_be_leaf) {
		struct rule rule =
			untabled_rule(walker->cache, walk, frame->address, frame->is_exact);

		if (end != GO_ON || rule.kind != RULE_NO_TABLES)
			return step_by_code(walker, frame, rule, end ?: STACK_END_NO_RULE);
	}
	walker->callee = *frame;
	move_to_caller(walker, frame, record.return_address,
		       frame->fp + 2 * (uint64_t)architecture->word_size, record.frame_pointer);
	frame->sp_is_bound = architecture->has_link_register;
	frame->sp_is_in_doubt = true;
	return GO_ON;
}

static void set_register(struct registers *registers, uint8_t number, uint64_t value)
{
	if (number < REGISTER_COUNT) {
		registers->values[number] = value;
		registers->known |= UINT64_C(1) << number;
	}
}

static enum stack_end step_by_row(struct walker *walker, struct frame *frame, const struct row *row)
{
	const struct architecture *architecture = walker->architecture;
	struct registers *all = &walker->all;

	if (!frame->has_all) {
		all->known = 0;
		set_register(all, architecture->stack_register, frame->sp);
		set_register(all, architecture->frame_register, frame->fp);
	}
	set_register(all, architecture->pc_register, frame->address + !frame->is_exact);
	walker->cache->work += row_step_cost(row);

	switch (row_step(row, &walker->walk->window, architecture->stack_register, all)) {
	case STEP_DONE:
		break;
	case STEP_NO_CALLER:
		return STACK_END_ENTRY;
	case STEP_IN_RED_ZONE:
		walker->walk->lacks_red_zone = !row->is_inferred;
		return STACK_END_WINDOW;
	case STEP_OUTSIDE_WINDOW:
		return STACK_END_WINDOW;
	case STEP_UNKNOWN_REGISTER:
		return START_OVER;
	default:
		return STACK_END_BAD_FRAME;
	}
	uint64_t sp = all->values[architecture->stack_register];

	/* Only a signal or a switch of context may lead to another stack, or to the same spot. */
	if (!row->is_signal_frame && !frame->is_exact && sp == frame->sp)
		return STACK_END_BAD_FRAME;
	/* While it returns from a signal, the kernel has restored only some registers. */
	if (row->is_signal_frame && !all->pc)
		return STACK_END_BAD_FRAME;
	enum stack_end end = move_to_caller(walker, frame, all->pc, sp,
					    all->values[architecture->frame_register]);

	frame->has_all = true;
	frame->is_exact = row->is_signal_frame;
	frame->address += row->is_signal_frame;
	return end;
}

static enum stack_end stop_at_switch(struct walk *walk, struct frame *frame, struct rule rule)
{
	uint64_t depth;

	walk->goroutine = 0;
	if (rule.kind == RULE_SWITCH_BY_DEPTH) {
		if (!window_load(&walk->window, frame->sp, &walk->goroutine) ||
		    !window_load(&walk->window, frame->sp + 8, &depth))
			return STACK_END_WINDOW;
		frame->fp = -depth - 8;
	}
	walk->switch_rule = rule;
	return STACK_END_WINDOW;
}

/* Any step, without the cache. `recorded` is where this frame's address was stored. */
static enum stack_end step_slowly(struct walker *walker, struct frame *frame, uint64_t *recorded)
{
	if (walker->cache->work > WORK_LIMIT)
		return STACK_END_TOO_DEEP;
	const struct walk *walk = walker->walk;
	AUTO(image_release) struct image *image = NULL;
	const bool is_doubted =
		walker->doubt.extent && recorded == walk->addresses + walker->doubt.frame;
	struct row row;

	if (is_doubted && walker->doubt.extent == DOUBT_EPILOGUES)
		return step_by_code(
			walker, frame,
			untabled_rule(walker->cache, walk, frame->address, frame->is_exact),
			STACK_END_NO_RULE);
	struct rule rule = (!is_doubted				 ? rule_find
			    : walker->doubt.extent == DOUBT_JUMP ? rule_assume_return
								 : rule_infer)(
		&walker->cache->source, address_space_find(walk->space, frame->address, walk->time),
		frame->address, frame->is_exact, &row, &image);

	walker->cache->work += SEARCH_COST + row.cost;
	switch (rule.kind) {
	case RULE_NO_MAPPING:
		return STACK_END_NO_MAPPING;
	case RULE_ENTRY:
		return STACK_END_ENTRY;
	case RULE_SWITCH:
	case RULE_SWITCH_BY_DEPTH:
		return stop_at_switch(walker->walk, frame, rule);
	case RULE_PLANTED:
		return PLANTED;
	case RULE_NO_TABLES:
		return is_doubted ? STACK_END_BAD_FRAME : step_without_tables(walker, frame);
	case RULE_NO_BINARY:
		return STACK_END_NO_BINARY;
	default:
		if (rule.kind == RULE_ROW && row.is_inferred && step_by_guide(walk, frame))
			return take_end(frame);
		if (frame->sp_is_bound && rule.kind != RULE_ROW)
			return step_by_rule(walker, frame, rule);
		/* A handler returns to the first instruction of this code, which made no call. */
		if (row.is_signal_frame && !frame->is_exact)
			++*recorded;
		return step_by_row(walker, frame, &row);
	}
}

static inline enum stack_end walk_frames(struct walker *walker, struct walk *walk,
					 struct frame frame, bool slowly)
{
	const uint64_t salt = address_space_salt(walk->space, walk->time);
	enum stack_end end = GO_ON;
	uint32_t count = 0;

	walker->all = walk->first;
	walker->callee.address = walker->callee.is_exact = 0;
	walk->is_plain = true;
	walk->lacks_red_zone = false;
	walk->switch_rule = (struct rule){ 0 };
	for (; end == GO_ON && count < walk->limit; count++) {
		struct rule rule = { .kind = RULE_ROW };

		walk->addresses[count] = frame.address;
		walk->stack_pointers[count] = frame.sp;
		if (walk->frame_pointers)
			walk->frame_pointers[count] = frame.fp;
		if (!slowly)
			rule = rule_at(walker->cache, walk->space, walk->time, salt, frame.address,
				       frame.is_exact);
		if (likely(rule_is_quick(rule))) {
			end = step_by_rule(walker, &frame, rule);
		} else if (rule.kind == RULE_ENTRY) {
			end = STACK_END_ENTRY;
		} else if (rule.kind == RULE_PLANTED) {
			end = PLANTED;
		} else {
			/* A copy, so that the frame itself can stay in registers. */
			struct frame next = frame;

			end = rule.kind == RULE_NO_TABLES
				      ? step_without_tables(walker, &next)
				      : step_slowly(walker, &next, &walk->addresses[count]);
			frame = next;
			walk->is_plain = false;
		}
	}
	walk->last = frame;
	/*
	 * A return address that lies in no mapping is no frame, and may be any word of the stack.
	 */
	walk->count = count - ((end == STACK_END_NO_MAPPING || end == PLANTED) && count > 1);
	/* A zero is junk like any other, which a wrong rule may have met too. */
	if (unlikely(frame.address + 1 == 0) && end == STACK_END_ENTRY)
		return STACK_END_NO_MAPPING;
	return end == GO_ON ? STACK_END_TOO_DEEP : end == PLANTED ? STACK_END_ENTRY : end;
}

enum stack_end steps_take(struct rule_cache *cache, struct walk *walk, struct frame from,
			  struct doubt doubt)
{
	struct walker walker;

	walker.cache = cache;
	walker.architecture = cache->source.architecture;
	walker.walk = walk;
	walker.doubt = doubt;

	enum stack_end end = doubt.extent ? START_OVER : walk_frames(&walker, walk, from, false);

	if (unlikely(end == START_OVER))
		end = walk_frames(&walker, walk, from, true);
	return end == START_OVER ? STACK_END_BAD_FRAME : end;
}
