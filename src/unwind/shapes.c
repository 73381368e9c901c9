#include "unwind/shapes.h"

#include "unwind/architecture.h"

enum {
	INSTRUCTION_LIMIT = 2048,
	BRANCH_LIMIT = 32,
	FEW_INSTRUCTIONS = 16,
	LONGEST_CALL = 7 /* without prefixes */
};

static bool decode_call(struct code_reader *reader, uint64_t end, unsigned size,
			struct effect *call)
{
	*call = code_decode(reader, end - size);
	return call->flow == FLOW_CALL && call->size == size;
}

bool code_follows_call(struct code code, uint64_t address)
{
	const unsigned unit = code.architecture->instruction_unit;
	struct code_reader reader = { .code = code };
	const struct cursor last = code_at(&reader, address - 1);
	struct effect call;

	if (!cursor_left(&last))
		return true;
	for (unsigned size = unit; size <= LONGEST_CALL; size += unit)
		if (decode_call(&reader, address, size, &call))
			return true;
	return false;
}

bool code_find_callee(struct code code, uint64_t return_address, uint64_t *callee)
{
	struct code_reader reader = { .code = code };
	struct effect call;

	return decode_call(&reader, return_address, code.architecture->direct_call_size, &call) &&
	       (*callee = call.target);
}

uint64_t code_measure(struct code code, uint64_t address, uint64_t room)
{
	struct code_reader reader = { .code = code };
	uint64_t size = 0, reach = 0; /* the offset of the furthest target of a branch */

	while (size < room) {
		const struct effect effect = code_decode(&reader, address + size);

		if (effect.flow == FLOW_STOP) {
			if (reach <= size)
				break;
			size = reach;
			continue;
		}
		size += effect.size;
		if (effect_jumps(&effect) && effect.target - address < room)
			reach = MAX(reach, effect.target - address);
		/* A computed jump may be a switch, whose cases follow it. */
		if ((effect.flow == FLOW_RETURN || effect.flow == FLOW_JUMP) && reach < size)
			break;
	}
	return MIN(MAX(size, 1), room);
}

bool code_may_jump_out(struct code code, uint64_t start, uint64_t size)
{
	struct code_reader reader = { .code = code };
	int budget = INSTRUCTION_LIMIT;

	for (uint64_t at = start; at - start < size;) {
		const struct effect effect = code_decode(&reader, at);

		if (!budget-- || effect.flow == FLOW_COMPUTED || effect.is_tail_call ||
		    (effect_jumps(&effect) && effect.target - start >= size))
			return true;
		at += effect.size;
	}
	return false;
}

static bool changes(const struct effect *effect, unsigned number)
{
	for (size_t i = 0; i < effect->action_count; i++)
		if (effect->actions[i].number == number && effect->actions[i].kind != ACTION_STORE)
			return true;
	return effect_spoils(effect, number);
}

bool code_uses_frame_pointer(struct code code, uint64_t address)
{
	struct code_reader reader = { .code = code };
	uint64_t starts[BRANCH_LIMIT] = { address };
	int budget = INSTRUCTION_LIMIT;

	for (size_t done = 0, count = 1; done < count; done++) {
		for (uint64_t at = starts[done]; budget-- > 0;) {
			const struct effect effect = code_decode(&reader, at);
			size_t known = 0;

			if (effect.reaches_frame)
				return true;
			while (effect_jumps(&effect) && known < count &&
			       starts[known] != effect.target)
				known++;
			if (known == count && count < BRANCH_LIMIT)
				starts[count++] = effect.target;
			if (!effect_goes_on(&effect) ||
			    changes(&effect, code.architecture->frame_register))
				break;
			at += effect.size;
		}
	}
	return false;
}

bool code_passes_on(struct code code, uint64_t address)
{
	struct code_reader reader = { .code = code };

	for (int left = FEW_INSTRUCTIONS; left--;) {
		const struct effect effect = code_decode(&reader, address);

		if ((effect.flow != FLOW_ON && !effect_jumps(&effect)) ||
		    changes(&effect, code.architecture->stack_register))
			return effect.flow == FLOW_COMPUTED;
		address = effect.flow == FLOW_JUMP ? effect.target : address + effect.size;
	}
	return false;
}

bool code_leads_to_trap(struct code code, uint64_t address)
{
	struct code_reader reader = { .code = code };

	for (int left = FEW_INSTRUCTIONS; left--;) {
		const struct cursor bytes = code_at(&reader, address);
		const struct effect effect = code_decode(&reader, address);

		if (effect.flow != FLOW_ON && effect.flow != FLOW_CALL)
			return effect.flow == FLOW_STOP && cursor_left(&bytes);
		address += effect.size;
	}
	return false;
}
