#include "unwind/prologues.h"

enum {
	/*
	 * Rules are made for a chunk at once, from the starts in it and in so much code before it.
	 */
	CHUNK_SIZE = 4096,
	SHORT_LEAD = 2048,
	LONG_LEAD = 64 * 1024,
	STEP_LIMIT = 1 << 16,
	FRAME_LIMIT = 1 << 20,
	FINDING_LIMIT = 1 << 20,
	LOOP_LIMIT = 2048,
	CALL_ALIGNMENT = 16,
	FUNCTION_ALIGNMENT = 16,
	STEP_COST = 8
};

struct path {
	uint64_t address;
	struct prologue frame;
};

struct sweep {
	struct prologues *found;
	struct code_reader reader;
	uint64_t low, high; /* the code that paths may run through */
	uint64_t chunk;	    /* whose frames are kept */
	int steps;	    /* left */
	uint64_t start;	    /* that is being tried */
	struct map visited; /* an address -> the last start that reached it */
	struct map
		jumped_to; /* the addresses that are no start, since an earlier one jumps to them */

	/* From that start. */
	VECTOR(struct path) todo;
	VECTOR(struct path) met; /* with keys in place of addresses */
	bool is_borne_out;	 /* it has done what only a function's true start explains */
	bool is_refuted;
};

static void sweep_release(struct sweep *sweep)
{
	map_release(&sweep->visited);
	map_release(&sweep->jumped_to);
	vector_release(&sweep->todo);
	vector_release(&sweep->met);
}

static int32_t first_sp(const struct architecture *architecture)
{
	return architecture->has_link_register ? 0 : -architecture->word_size;
}

static bool has_record(const struct prologue *frame)
{
	return frame->knows_fp && frame->fp == frame->saved_fp;
}

/* Where an action points, if that is in the frame. */
static bool place_of(const struct architecture *architecture, const struct prologue *frame,
		     const struct action *action, int32_t *place)
{
	const bool is_from_sp = action->base == architecture->stack_register;
	const int64_t sum = (int64_t)(is_from_sp ? frame->sp : frame->fp) + action->offset;

	*place = (int32_t)sum;
	return llabs(sum) < FRAME_LIMIT &&
	       (is_from_sp ? frame->knows_sp
			   : action->base == architecture->frame_register && frame->knows_fp);
}

/* This and the next return false for what no function does. */
static bool act(const struct architecture *architecture, struct prologue *frame,
		const struct action *action)
{
	int32_t place;
	const bool is_placed = place_of(architecture, frame, action, &place);
	const bool is_fp = action->number == architecture->frame_register;
	int32_t *saved = is_fp						 ? &frame->saved_fp
			 : action->number == architecture->return_column ? &frame->saved_return
									 : NULL;

	if (action->kind == ACTION_STORE) {
		if (saved && !*saved && is_placed && place < 0)
			*saved = place;
	} else if (action->number == architecture->stack_register) {
		frame->knows_sp = action->kind == ACTION_SET && is_placed;
		frame->sp = frame->knows_sp ? place : 0;
	} else if (saved) {
		if (!*saved)
			return false;
		if (action->kind == ACTION_LOAD && is_placed && place == *saved)
			*saved = 0;
		if (is_fp) {
			frame->knows_fp = action->kind == ACTION_SET && is_placed;
			frame->fp = frame->knows_fp ? place : 0;
		}
	}
	return true;
}

static bool step(const struct architecture *architecture, struct prologue *frame,
		 const struct effect *effect)
{
	for (size_t i = 0; i < effect->action_count; i++)
		if (!act(architecture, frame, &effect->actions[i]))
			return false;
	if ((effect_spoils(effect, architecture->frame_register) && !frame->saved_fp) ||
	    (effect_spoils(effect, architecture->return_column) && !frame->saved_return))
		return false;
	frame->knows_fp &= !effect_spoils(effect, architecture->frame_register);
	frame->knows_sp &= !effect_spoils(effect, architecture->stack_register);
	if (effect->flow == FLOW_CALL) {
		if (!has_record(frame) && frame->sp % CALL_ALIGNMENT)
			return false;
		frame->has_called = true;
	}
	return !frame->knows_sp || frame->sp <= first_sp(architecture);
}

static uint64_t key_of(uint64_t address, bool is_exact)
{
	return address << 1 | is_exact;
}

static bool recall(const struct prologues *prologues, uint64_t key, struct prologue *frame)
{
	const uintptr_t number = map_number(&prologues->frames, key);

	if (number)
		memcpy(frame, intern_at(&prologues->distinct, (uint32_t)number - 1),
		       sizeof(*frame));
	return number;
}

/* Padding after a call aligns the next function, or else the start of a loop. */
static bool is_end_of_function(struct sweep *sweep, uint64_t address)
{
	uint64_t aligned = address;
	struct effect effect;

	while (aligned - address < LOOP_LIMIT &&
	       (effect = code_decode(&sweep->reader, aligned)).is_padding)
		aligned += effect.size;
	if (aligned == address || aligned % 8)
		return false;
	for (uint64_t at = aligned; at - aligned < LOOP_LIMIT && sweep->steps-- > 0;
	     at += effect.size) {
		effect = code_decode(&sweep->reader, at);
		if (effect_jumps(&effect) && effect.target == aligned)
			return false;
		if (effect.flow == FLOW_RETURN)
			break;
	}
	return true;
}

/* This and the next four return false if memory ran out. */
static bool meet(struct sweep *sweep, uint64_t address, bool is_exact, const struct prologue *frame)
{
	return address - sweep->chunk >= CHUNK_SIZE ||
	       vector_push(&sweep->met, (struct path){ key_of(address, is_exact), *frame });
}

static bool follow(struct sweep *sweep, struct path path)
{
	const struct architecture *architecture = sweep->reader.code.architecture;
	struct prologue *frame = &path.frame;
	struct effect effect = { .flow = FLOW_ON };

	while (effect_goes_on(&effect) && (frame->knows_sp || frame->knows_fp) &&
	       path.address - sweep->low < sweep->high - sweep->low &&
	       map_number(&sweep->visited, path.address) != sweep->start && sweep->steps-- > 0) {
		if (effect.flow == FLOW_CALL && is_end_of_function(sweep, path.address))
			break;
		effect = code_decode(&sweep->reader, path.address);
		if (!map_set_number(&sweep->visited, path.address, sweep->start) ||
		    !meet(sweep, path.address, true, frame))
			return false;
		if (!step(architecture, frame, &effect)) {
			sweep->is_refuted |= !frame->has_called;
			break;
		}
		sweep->is_borne_out |= frame->has_called || has_record(frame) ||
				       (architecture->has_link_register && frame->saved_return);
		path.address += effect.size;
		if ((effect.flow == FLOW_CALL && !meet(sweep, path.address - 1, false, frame)) ||
		    (effect_jumps(&effect) &&
		     !vector_push(&sweep->todo, (struct path){ effect.target, *frame })))
			return false;
		if (effect_jumps(&effect) && effect.target != sweep->start &&
		    !map_set_number(&sweep->jumped_to, effect.target, 1))
			return false;
	}
	return true;
}

/* Starts are tried from the lowest up. A later one wins if the code bears it out. */
static bool keep_frames(struct sweep *sweep)
{
	struct prologues *found = sweep->found;
	uint32_t number;

	vector_for_each(met, &sweep->met)
		if ((sweep->is_borne_out || !map_number(&found->frames, met->address)) &&
		    (!intern(&found->distinct, &met->frame, sizeof(met->frame), &number) ||
		     !map_set_number(&found->frames, met->address, number + (uintptr_t)1)))
			return false;
	return true;
}

static bool try_start(struct sweep *sweep, uint64_t start)
{
	const int32_t sp = first_sp(sweep->reader.code.architecture);
	const struct path first = { start, { .sp = sp, .saved_return = sp, .knows_sp = true } };

	sweep->start = start;
	sweep->met.count = sweep->todo.count = 0;
	sweep->is_borne_out = sweep->is_refuted = false;
	if (!follow(sweep, first))
		return false;
	while (sweep->todo.count && !sweep->is_refuted)
		if (!follow(sweep, sweep->todo.items[--sweep->todo.count]))
			return false;
	return sweep->is_refuted || keep_frames(sweep);
}

static bool lowers_stack(const struct architecture *architecture, const struct effect *effect)
{
	const struct action *last = &effect->actions[MAX(effect->action_count, 1) - 1];

	return effect->action_count && last->kind == ACTION_SET && last->offset < 0 &&
	       last->number == architecture->stack_register && last->base == last->number;
}

/* A JIT may put data before each function, in which the sweep loses its way. */
static bool try_aligned_starts(struct sweep *sweep)
{
	for (uint64_t at = sweep->low; at - sweep->low < sweep->chunk + CHUNK_SIZE - sweep->low;
	     at += FUNCTION_ALIGNMENT) {
		const struct effect effect = code_decode(&sweep->reader, at);

		if (lowers_stack(sweep->reader.code.architecture, &effect) &&
		    !map_number(&sweep->found->frames, key_of(at, true)) && !try_start(sweep, at))
			return false;
	}
	return true;
}

static bool try_starts(struct sweep *sweep)
{
	bool may_start = false;

	for (uint64_t at = sweep->low; at - sweep->low < sweep->chunk + CHUNK_SIZE - sweep->low;) {
		const struct cursor bytes = code_at(&sweep->reader, at);
		const struct effect effect = code_decode(&sweep->reader, at);

		if (!cursor_left(&bytes) && !sweep->reader.code.image) {
			at = (at | (CODE_BLOCK_SIZE - 1)) + 1;
			may_start = true;
			continue;
		}
		if (may_start && !effect.is_padding && effect.flow != FLOW_STOP &&
		    !map_number(&sweep->jumped_to, at) && !try_start(sweep, at))
			return false;
		if (!effect.is_padding)
			may_start = !effect_goes_on(&effect) || effect.flow == FLOW_CALL;
		at += effect.size;
	}
	return sweep->reader.code.image || try_aligned_starts(sweep);
}

bool prologues_guess(struct prologues *prologues, struct code code, struct shortage *shortage,
		     uint64_t address, bool is_exact, uint32_t *cost, struct prologue *frame)
{
	static const uint64_t leads[] = { SHORT_LEAD, LONG_LEAD };
	const uint64_t chunk = address & -(uint64_t)CHUNK_SIZE;

	if (prologues->frames.count > FINDING_LIMIT)
		prologues_release(prologues);
	for (size_t tries = map_number(&prologues->searched, chunk);
	     !recall(prologues, key_of(address, is_exact), frame); tries++) {
		if (tries == (code.image ? COUNT_OF(leads) : 1))
			return false;
		AUTO(sweep_release)
		struct sweep sweep = { prologues,
				       { .code = code },
				       .low = chunk - MIN(chunk, leads[tries]),
				       .high = chunk + 2 * (uint64_t)CHUNK_SIZE,
				       .chunk = chunk,
				       .steps = STEP_LIMIT };

		if (!shortage_check(shortage,
				    map_set_number(&prologues->searched, chunk, tries + 1) &&
					    try_starts(&sweep)))
			return false;
		*cost +=
			(uint32_t)(leads[tries] + STEP_COST * (uint64_t)(STEP_LIMIT - sweep.steps));
	}
	return true;
}

bool prologue_follow(struct code code, struct shortage *shortage, uint64_t start, uint64_t address,
		     bool is_exact, struct prologue *frame)
{
	AUTO(prologues_release) struct prologues found = { 0 };
	AUTO(sweep_release)
	struct sweep sweep = { &found,		 { .code = code },
			       .low = start,	 .high = address + LONG_LEAD,
			       .chunk = address, .steps = STEP_LIMIT };

	return shortage_check(shortage, try_start(&sweep, start)) &&
	       recall(&found, key_of(address, is_exact), frame);
}

/* The stack pointer may differ on another path, and a frame pointer that has been set does not. */
void prologue_make_row(const struct architecture *architecture, const struct prologue *frame,
		       struct row *row)
{
	const bool is_from_fp = has_record(frame) || !frame->knows_sp;

	*row = (struct row){ .frame_register = is_from_fp ? architecture->frame_register
							  : architecture->stack_register,
			     .frame_value = is_from_fp ? -frame->fp : -frame->sp,
			     .return_column = architecture->return_column };
	if (frame->saved_return)
		row->columns[row->return_column] =
			(struct column){ RECOVER_AT_OFFSET, frame->saved_return };
	if (frame->saved_fp)
		row->columns[architecture->frame_register] =
			(struct column){ RECOVER_AT_OFFSET, frame->saved_fp };
}

void prologues_release(struct prologues *prologues)
{
	map_release(&prologues->frames);
	map_release(&prologues->searched);
	intern_release(&prologues->distinct);
}
