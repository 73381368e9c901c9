#include "runtime/hotspot/hotspot_steps.h"

#include "runtime/hotspot/hotspot_blobs.h"
#include "runtime/hotspot/hotspot_interpreter.h"
#include "runtime/hotspot/hotspot_sites.h"

enum {
	/* In bytes: how far a call's arguments can move the stack pointer. */
	ARGUMENTS_LIMIT = 4096
};

/* A caller as a step takes it to be. `is_outside` says that a word lay outside the window. */
struct guess {
	uint64_t pc, sp, fp;
	bool is_outside;
};

static uint64_t load(const struct walk *walk, struct guess *guess, uint64_t address)
{
	uint64_t word = 0;

	guess->is_outside |= !window_load(&walk->window, address, &word);
	return word;
}

/* The caller of a frame that ends in a frame record, just below `top`. */
static struct guess above_record(const struct walk *walk, uint64_t top)
{
	struct guess guess = { .sp = top };

	guess.pc = load(walk, &guess, top - 8);
	guess.fp = load(walk, &guess, top - 16);
	return guess;
}

static struct guess above_return_address(const struct walk *walk, uint64_t top, uint64_t fp)
{
	struct guess guess = { .sp = top, .fp = fp };

	guess.pc = load(walk, &guess, top - 8);
	return guess;
}

static bool is_return(struct hotspot_jvm *jvm, uint64_t pc)
{
	if (hotspot_is_interpreted(jvm, pc) || pc == jvm->call_return)
		return true;
	const struct hotspot_site *site = hotspot_site_at(jvm, pc - 1, false);

	return site && site->is_return;
}

/* Whether the caller's own frame ends in a return address too, as far as the window shows. */
static bool is_borne_out(struct hotspot_jvm *jvm, const struct walk *walk, struct guess guess)
{
	if (guess.is_outside || !is_return(jvm, guess.pc))
		return false;
	if (guess.pc == jvm->call_return)
		return true;
	uint64_t top = guess.fp + 16;

	if (!hotspot_is_interpreted(jvm, guess.pc)) {
		const struct hotspot_site *site = hotspot_site_at(jvm, guess.pc - 1, false);

		if (!site || !site->frame_size)
			return false;
		top = guess.sp + site->frame_size;
	}
	const struct guess next = above_record(walk, top);

	return top > walk->window.start && (next.is_outside || is_return(jvm, next.pc));
}

static bool move(struct frame *frame, struct guess guess)
{
	*frame = (struct frame){ .address = guess.pc - 1, .sp = guess.sp, .fp = guess.fp };
	return true;
}

static bool stop(struct frame *frame, enum stack_end end)
{
	frame->end = (uint8_t)end;
	return true;
}

/* Java is called only by Java, by the call stub, and by stubs of the same kind. */
static bool move_or_stop(struct hotspot_jvm *jvm, struct frame *frame, struct guess guess)
{
	if (guess.is_outside)
		return stop(frame, STACK_END_WINDOW);
	return guess.sp >= frame->sp && is_return(jvm, guess.pc) ? move(frame, guess)
								 : stop(frame, STACK_END_NO_RULE);
}

/* Only the first frame of a sample comes with its registers. 0 for any other. */
static uint64_t register_of(const struct walk *walk, const struct frame *frame, uint8_t number)
{
	return frame->address == walk->first.pc && walk->first.known >> number & 1
		       ? walk->first.values[number]
		       : 0;
}

/* The caller of a thread that has yet to build an interpreted frame, or has removed it. */
static struct guess between_frames(struct hotspot_jvm *jvm, const struct walk *walk,
				   const struct frame *frame, enum hotspot_phase phase)
{
	struct guess guess = above_return_address(walk, frame->sp + 8, frame->fp);

	if (phase == PHASE_PUSHED)
		guess = above_record(walk, frame->sp + 16);
	else if (phase == PHASE_POPPED)
		guess.pc = register_of(walk, frame, HOTSPOT_R13);
	else if (phase == PHASE_CALLED && !is_return(jvm, guess.pc))
		guess.pc = register_of(walk, frame, HOTSPOT_RAX);
	guess.sp = register_of(walk, frame, phase >= PHASE_LEFT ? HOTSPOT_RBX : HOTSPOT_R13);
	return guess;
}

/* The interpreter moves its caller's stack pointer to make room for locals, and saves the old. */
static bool step_interpreted(struct hotspot_jvm *jvm, const struct walk *walk, struct frame *frame)
{
	const enum hotspot_phase phase = hotspot_phase_of(jvm, frame);

	if (phase == PHASE_UNKNOWN)
		return false;
	if (phase != PHASE_RUNNING && phase != PHASE_BUILDING)
		return move_or_stop(jvm, frame, between_frames(jvm, walk, frame, phase));
	if (frame->fp - frame->sp > MIB)
		return stop(frame, STACK_END_NO_RULE);
	struct guess guess = above_record(walk, frame->fp + 16);

	guess.sp = frame->fp == frame->sp ? register_of(walk, frame, HOTSPOT_R13)
					  : load(walk, &guess, frame->fp - INTERPRETED_CALLER_SP);
	if (!guess.is_outside && guess.sp <= frame->fp)
		return stop(frame, STACK_END_NO_RULE);
	return move_or_stop(jvm, frame, guess);
}

/*
 * An adapter has the return address on top or in rax, and its caller's stack pointer just above or
 * in r13. A step is made if just one caller is borne out.
 */
static bool step_adapter(struct hotspot_jvm *jvm, const struct walk *walk, struct frame *frame)
{
	const struct guess plain = above_return_address(walk, frame->sp + 8, frame->fp);
	const uint64_t rax = register_of(walk, frame, HOTSPOT_RAX);
	const uint64_t r13 = register_of(walk, frame, HOTSPOT_R13);
	const struct guess guesses[] = { plain,
					 { plain.pc, r13, frame->fp, plain.is_outside },
					 { rax, frame->sp, frame->fp, false },
					 { rax, r13, frame->fp, false } };
	const struct guess *found = NULL;

	for (const struct guess *it = guesses; it < guesses + COUNT_OF(guesses); it++) {
		if (it->sp - frame->sp > ARGUMENTS_LIMIT || !is_borne_out(jvm, walk, *it))
			continue;
		/* The interpreter and the call stub find their frames by the frame pointer. */
		if (found && (found->pc != it->pc ||
			      (found->sp != it->sp && !hotspot_is_interpreted(jvm, it->pc) &&
			       it->pc != jvm->call_return)))
			return stop(frame, STACK_END_NO_RULE);
		found = found ?: it;
	}
	return found ? move(frame, *found) : stop(frame, STACK_END_NO_RULE);
}

static struct guess by_shape(const struct walk *walk, const struct frame *frame,
			     const struct hotspot_site *site)
{
	switch (site->shape) {
	case SHAPE_WHOLE:
		return above_record(walk, frame->sp + site->frame_size);
	case SHAPE_RESERVED:
		return above_return_address(walk, frame->sp + site->frame_size, frame->fp);
	case SHAPE_PUSHED:
		return above_record(walk, frame->sp + 16);
	default:
		return above_return_address(walk, frame->sp + 8, frame->fp);
	}
}

bool hotspot_step(struct hotspot_jvm *jvm, const struct walk *walk, struct frame *frame)
{
	if (!hotspot_heap_of(jvm, frame->address))
		return false;
	if (hotspot_is_interpreted(jvm, frame->address))
		return step_interpreted(jvm, walk, frame);
	if (frame->address + !frame->is_exact == jvm->call_return) {
		const struct guess guess = above_record(walk, frame->fp + 16);

		if (frame->fp < frame->sp)
			return stop(frame, STACK_END_NO_RULE);
		return guess.is_outside ? stop(frame, STACK_END_WINDOW) : move(frame, guess);
	}
	const struct hotspot_site *site = hotspot_site_at(jvm, frame->address, frame->is_exact);

	if (!site || site->shape == SHAPE_UNKNOWN)
		return false;
	if (site->shape == SHAPE_ADAPTER)
		return step_adapter(jvm, walk, frame);
	const bool is_method = site->is_method;
	const struct guess guess = by_shape(walk, frame, site);

	if (guess.is_outside)
		return stop(frame, STACK_END_WINDOW);
	/* Code may push a few words within its frame. The unwinder then follows it to a return. */
	if (frame->is_exact || !is_method)
		return is_borne_out(jvm, walk, guess) && move(frame, guess);
	return move_or_stop(jvm, frame, guess);
}
