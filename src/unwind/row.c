#include "unwind/row.h"

#include "unwind/expression.h"

static enum step evaluate(const struct row *row, int64_t offset, const struct window *window,
			  const struct registers *registers, const uint64_t *first, uint64_t *value)
{
	struct cursor section = row->section;

	cursor_bytes(&section, (uint64_t)offset);
	return expression_evaluate(cursor_slice(&section, cursor_uleb(&section)), window, registers,
				   first, value);
}

static enum step frame_address(const struct row *row, const struct window *window,
			       const struct registers *registers, uint64_t *frame)
{
	if (row->frame_is_expression)
		return evaluate(row, row->frame_expression, window, registers, NULL, frame);
	enum step step = register_read(registers, row->frame_register, frame);

	if (step == STEP_DONE)
		*frame += (uint64_t)row->frame_value;
	return step;
}

static enum step recover(const struct row *row, uint32_t number, uint64_t frame,
			 const struct window *window, const struct registers *registers,
			 uint64_t *value)
{
	struct column column = row->columns[number];
	enum step step = STEP_DONE;

	*value = frame + (uint64_t)(int64_t)column.value;
	switch (column.how) {
	case RECOVER_SAME:
		return register_read(registers, number, value);
	case RECOVER_UNDEFINED:
		return STEP_NO_CALLER;
	case RECOVER_IN_REGISTER:
		return register_read(registers, (uint32_t)column.value, value);
	case RECOVER_IS_OFFSET:
		return STEP_DONE;
	case RECOVER_IS_EXPRESSION:
		return evaluate(row, column.value, window, registers, &frame, value);
	case RECOVER_AT_EXPRESSION:
		step = evaluate(row, column.value, window, registers, &frame, value);
		break;
	case RECOVER_AT_OFFSET:
		break;
	}
	if (step != STEP_DONE)
		return step;
	/* An epilogue has popped it already, and compilers do not bother to say so. */
	if (*value < window->start && number != row->return_column)
		return register_read(registers, number, value);
	return window_load_word(window, *value, value) ? STEP_DONE : STEP_OUTSIDE_WINDOW;
}

uint32_t row_step_cost(const struct row *row)
{
	uint32_t expressions = row->frame_is_expression;

	for (size_t number = 0; number < REGISTER_COUNT; number++)
		expressions += row->columns[number].how >= RECOVER_AT_EXPRESSION;
	return REGISTER_COUNT + expressions * EXPRESSION_OPERATION_LIMIT;
}

enum step row_step(const struct row *row, const struct window *window, uint32_t stack_register,
		   struct registers *registers)
{
	struct registers caller = { 0 };
	uint64_t frame = 0;

	if (row->return_column >= REGISTER_COUNT)
		return STEP_BAD_RULE;
	if (row->columns[row->return_column].how == RECOVER_UNDEFINED)
		return STEP_NO_CALLER;
	enum step step = frame_address(row, window, registers, &frame);

	if (step == STEP_DONE)
		step = recover(row, row->return_column, frame, window, registers, &caller.pc);
	if (step != STEP_DONE)
		return step;

	for (uint32_t number = 0; number < REGISTER_COUNT; number++)
		if (recover(row, number, frame, window, registers, &caller.values[number]) ==
		    STEP_DONE)
			caller.known |= UINT64_C(1) << number;
	if (row->columns[stack_register].how == RECOVER_SAME) {
		caller.values[stack_register] = frame;
		caller.known |= UINT64_C(1) << stack_register;
	}
	*registers = caller;
	return STEP_DONE;
}
