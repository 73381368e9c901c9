#include "runtime/heap/heap_loop.h"

#include "unwind/tables.h"

enum {
	/* A smaller function only starts the real interpreter, which is made of calls. */
	LEAST_SIZE = 4096,
	SIZE_LIMIT = 1 << 20,
	/* These count machine instructions. */
	PROLOGUE_LENGTH = 24,
	HANDLER_LENGTH = 12,
	LEAST_VOTES = 16,
	BALLOT_COUNT = 64
};

static struct code_reader reader_of(const struct runtime_process *process)
{
	return (struct code_reader){ .code = { process->architecture, process->image, 0 } };
}

/* A function's other parts are jumped to with its frame in place, unlike those that it calls. */
static void try_part(struct image *image, struct heap_loop *loop, uint64_t target)
{
	uint64_t start, size;
	struct row row;

	if (loop->count < COUNT_OF(loop->parts) && !heap_loop_holds(loop, target) &&
	    tables_find_row(image, target, &row) && row.frame_value > 8 &&
	    tables_find_function(image, target, &start, &size) && size <= SIZE_LIMIT) {
		loop->parts[loop->count].start = start;
		loop->parts[loop->count++].size = size;
	}
}

bool heap_loop_find(const struct runtime_process *process, uint64_t start, uint64_t size,
		    struct heap_loop *loop)
{
	struct code_reader reader = reader_of(process);
	struct row row;

	if (size < LEAST_SIZE || size > SIZE_LIMIT ||
	    !tables_find_row(process->image, start + size / 2, &row))
		return false;
	loop->parts->start = start;
	loop->parts->size = size;
	loop->count = 1;
	loop->has_frame_pointer = row.frame_register == process->architecture->frame_register;
	for (uint64_t at = start; at - start < size;) {
		const struct effect effect = code_decode(&reader, at);

		if (effect_jumps(&effect))
			try_part(process->image, loop, effect.target);
		at += effect.size;
	}
	return true;
}

bool heap_loop_keeps(const struct heap_loop *loop, struct value value)
{
	const struct architecture *architecture = &architecture_x86_64;
	const bool is_of_frame =
		value.base == architecture->stack_register ||
		(loop->has_frame_pointer && value.base == architecture->frame_register);

	return value.base != REGISTER_NONE && value.loads == is_of_frame;
}

bool heap_loop_notes(const struct heap_loop *loop, const struct effect *effect,
		     struct value values[HEAP_VARIABLE_COUNT])
{
	const struct action *store = effect->actions;

	values[HEAP_INSTRUCTION] = (struct value){ .base = store->number };
	values[HEAP_FRAME] = (struct value){ .base = store->base };
	return effect->action_count == 1 && store->kind == ACTION_STORE &&
	       store->offset == loop->noted_at && heap_loop_keeps(loop, values[HEAP_FRAME]);
}

struct ballot {
	struct value values[HEAP_VARIABLE_COUNT];
	unsigned votes;
};

/* The effects are those of a handler so far. */
static void vote(const struct heap_loop *loop, const struct effect *effects, size_t count,
		 struct ballot ballots[BALLOT_COUNT])
{
	struct value values[HEAP_VARIABLE_COUNT];

	if (!heap_loop_notes(loop, &effects[--count], values))
		return;
	for (struct value *value = values; value < values + HEAP_VARIABLE_COUNT; value++) {
		for (size_t i = count; i-- > 0;)
			*value = value_undo(*value, &effects[i]);
		if (!heap_loop_keeps(loop, *value))
			return;
		value->offsets[value->loads] = 0;
	}
	for (struct ballot *ballot = ballots; ballot < ballots + BALLOT_COUNT; ballot++)
		if (!ballot->votes || memcmp(ballot->values, values, sizeof(values)) == 0) {
			memcpy(ballot->values, values, sizeof(values));
			ballot->votes++;
			return;
		}
}

bool heap_loop_find_variables(const struct runtime_process *process, int32_t offset,
			      struct heap_loop *loop)
{
	struct code_reader reader = reader_of(process);
	struct ballot ballots[BALLOT_COUNT] = { 0 }, *best = ballots;
	struct effect effects[HANDLER_LENGTH];
	size_t count = HANDLER_LENGTH;

	loop->noted_at = offset;
	/* Most of what follows a jump is a handler. In Ruby, a call for tracing comes first. */
	for (uint64_t at = loop->parts->start; at - loop->parts->start < loop->parts->size;) {
		const struct effect effect = code_decode(&reader, at);

		at += effect.size;
		if (effect.flow != FLOW_ON && effect.flow != FLOW_BRANCH) {
			count = 0;
		} else if (count < HANDLER_LENGTH) {
			effects[count++] = effect;
			vote(loop, effects, count, ballots);
		}
	}
	for (size_t i = 0; i < BALLOT_COUNT; i++)
		best = ballots[i].votes > best->votes ? &ballots[i] : best;
	memcpy(loop->at_handlers, best->values, sizeof(best->values));
	return best->votes >= LEAST_VOTES;
}

bool heap_loop_use_registers(const struct runtime_process *process, uint8_t instruction,
			     uint8_t frame, struct heap_loop *loop)
{
	struct code_reader reader = reader_of(process);
	struct value stack_pointer = { .base = process->architecture->stack_register };
	uint64_t at = loop->parts->start;

	loop->at_handlers[HEAP_INSTRUCTION] = (struct value){ .base = instruction };
	loop->at_handlers[HEAP_FRAME] = (struct value){ .base = frame };
	for (size_t left = PROLOGUE_LENGTH; left--;) {
		const struct effect effect = code_decode(&reader, at);
		const struct action *action = effect.actions;

		if (effect.action_count == 1 && action->kind == ACTION_STORE &&
		    heap_loop_keeps(loop, (struct value){ action->base, .loads = 1 }) &&
		    (action->number == instruction || action->number == frame))
			loop->saved[action->number == frame] =
				(struct value){ action->base, 1, { action->offset } };
		if (!loop->saved->loads)
			stack_pointer = value_undo(stack_pointer, &effect);
		at += effect.size;
	}
	loop->frame_size = (uint64_t)(8 - stack_pointer.offsets[0]);
	return loop->saved[HEAP_INSTRUCTION].loads && loop->saved[HEAP_FRAME].loads;
}
