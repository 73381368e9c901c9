/* A row of an unwind table: how to get a caller's registers, at one address in a function. */
#pragma once

#include "base/cursor.h"

/* DWARF's register numbers. Those above are vector registers, which no walk needs. */
enum {
	REGISTER_COUNT = 33
};

enum recovery {
	RECOVER_SAME, /* the callee has left it alone */
	RECOVER_UNDEFINED,
	RECOVER_AT_OFFSET,     /* it is saved at the frame address + value */
	RECOVER_IS_OFFSET,     /* it is the frame address + value */
	RECOVER_IN_REGISTER,   /* it is in the register numbered value */
	RECOVER_AT_EXPRESSION, /* likewise, with an expression at this offset in the section */
	RECOVER_IS_EXPRESSION,
};

struct column {
	enum recovery how;
	int32_t value;
};

struct row {
	/*
	 * The frame address is the caller's stack pointer: a register + offset, or an expression.
	 */
	bool frame_is_expression;
	uint32_t frame_register;
	int64_t frame_value;
	int64_t frame_expression;
	uint32_t return_column;
	bool is_signal_frame; /* the caller did not call: it was interrupted */
	bool is_at_end;	      /* its address is the last of its function */
	bool is_inferred;     /* it is from the code, and not from tables */
	uint32_t cost;	      /* of finding it: roughly, the operations that were interpreted */
	struct cursor section;
	struct column columns[REGISTER_COUNT];
};

/* What is known of a frame's registers. */
struct registers {
	uint64_t pc;
	uint64_t known; /* a bit for each value */
	uint64_t values[REGISTER_COUNT];
};

/* The copy of a stack that came with a sample. */
struct window {
	const unsigned char *bytes;
	uint64_t start; /* its address in the process */
	uint64_t size;
	uint64_t
		red_zone; /* what a rule gets that reads just below `start`; 0 if that is unknown */
	bool is_narrow;	  /* words have 32 bits */
	bool is_full;	  /* it is as large as was asked for, so the stack may go on */
};

static inline bool window_load(const struct window *window, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - window->start;

	if (unlikely(offset >= window->size || window->size - offset < 8))
		return false;
	*value = load_u64(window->bytes + offset);
	return true;
}

/* The same for code that may have 32 bits. */
static inline bool window_load_word(const struct window *window, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - window->start;

	if (likely(!window->is_narrow))
		return window_load(window, address, value);
	if (offset >= window->size || window->size - offset < 4)
		return false;
	*value = load_u32(window->bytes + offset);
	return true;
}

/* Makes a row that cuts the stack. */
static inline void row_without_way_out(struct row *row)
{
	*row = (struct row){ .return_column = REGISTER_COUNT };
}

enum step {
	STEP_DONE,
	STEP_NO_CALLER,
	STEP_OUTSIDE_WINDOW,
	STEP_IN_RED_ZONE,
	STEP_UNKNOWN_REGISTER,
	STEP_BAD_RULE,
};

/* The most that row_step() can cost, in the same unit. */
uint32_t row_step_cost(const struct row *row);
/* Turns a frame's registers into its caller's. They are unchanged unless it returns STEP_DONE. */
enum step row_step(const struct row *row, const struct window *window, uint32_t stack_register,
		   struct registers *registers);
