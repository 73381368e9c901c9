/* What one instruction does to control flow and to the registers that frames are found by. */
#pragma once

#include "base/base.h"

enum flow {
	FLOW_ON,
	FLOW_BRANCH, /* to `target`, or on */
	FLOW_JUMP,
	FLOW_CALL,     /* `target` is 0 unless the call is direct */
	FLOW_RETURN,   /* to the address that its actions leave in the return column */
	FLOW_COMPUTED, /* a jump through a register: a switch, a tail call, or an interpreter's */
	FLOW_STOP,     /* a trap, or no instruction that we know */
};

enum action_kind {
	ACTION_SET,   /* the register becomes base + offset */
	ACTION_LOAD,  /* it is loaded from there */
	ACTION_STORE, /* it is stored there */
};

/* Registers have DWARF's numbers, and every operand is a whole word. */
struct action {
	uint8_t kind;
	uint8_t number;
	uint8_t base;
	int32_t offset;
};

struct effect {
	uint8_t size;
	uint8_t flow;
	uint8_t via; /* the register that holds the target of a computed jump, or REGISTER_NONE */
	uint8_t action_count;
	bool is_padding;
	bool is_tail_call; /* it returns by way of another function, through the linkage table */
	/* It uses memory below the frame pointer, or restores that from there. */
	bool reaches_frame;
	struct action actions[3];
	uint64_t spoiled; /* a bit for each register that it then changes in some other way */
	uint64_t target;
};

static inline void effect_add(struct effect *effect, enum action_kind kind, unsigned number,
			      unsigned base, int64_t offset)
{
	effect->actions[effect->action_count++] =
		(struct action){ (uint8_t)kind, (uint8_t)number, (uint8_t)base, (int32_t)offset };
}

static inline void effect_spoil(struct effect *effect, unsigned number)
{
	effect->spoiled |= UINT64_C(1) << number;
}

static inline bool effect_spoils(const struct effect *effect, unsigned number)
{
	return number < 64 && effect->spoiled >> number & 1;
}

static inline bool effect_goes_on(const struct effect *effect)
{
	return effect->flow == FLOW_ON || effect->flow == FLOW_BRANCH || effect->flow == FLOW_CALL;
}

static inline bool effect_jumps(const struct effect *effect)
{
	return effect->flow == FLOW_BRANCH || effect->flow == FLOW_JUMP;
}
