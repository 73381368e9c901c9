#include "unwind/expression.h"

#include <dwarf.h>

enum {
	STACK_LIMIT = 32
};

struct machine {
	struct cursor whole;
	struct cursor code;
	const struct window *window;
	const struct registers *registers;
	uint64_t stack[STACK_LIMIT];
	size_t depth;
	enum step state;
};

static void stop(struct machine *machine, enum step why)
{
	if (machine->state == STEP_DONE)
		machine->state = why;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == STACK_LIMIT)
		stop(machine, STEP_BAD_RULE);
	else
		machine->stack[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, size_t below_top)
{
	if (below_top < machine->depth)
		return machine->stack[machine->depth - 1 - below_top];
	stop(machine, STEP_BAD_RULE);
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return value;
}

static void push_register(struct machine *machine, uint64_t number)
{
	uint64_t value = 0;

	stop(machine, register_read(machine->registers, number, &value));
	push(machine, value + (uint64_t)cursor_sleb(&machine->code));
}

static void dereference(struct machine *machine, unsigned size)
{
	const struct window *window = machine->window;
	const uint64_t address = pop(machine);
	uint64_t value = window->red_zone;

	if (window->start - address - 1 < RED_ZONE_SIZE)
		stop(machine, value ? STEP_DONE : STEP_IN_RED_ZONE);
	else if (!window_load_word(window, address, &value))
		stop(machine, STEP_OUTSIDE_WINDOW);
	push(machine, size < 8 ? value & ((UINT64_C(1) << 8 * size) - 1) : value);
}

static void jump(struct machine *machine, bool taken)
{
	int16_t distance = (int16_t)cursor_u16(&machine->code);
	int64_t target = machine->code.at - machine->whole.at + distance;

	if (taken && !machine->code.failed) {
		machine->code = machine->whole;
		cursor_bytes(&machine->code, (uint64_t)target);
	}
}

/* Moves the top of the stack below the `count` - 1 entries under it. */
static void rotate(struct machine *machine, size_t count)
{
	uint64_t top = peek(machine, 0);

	peek(machine, count - 1);
	if (machine->state != STEP_DONE)
		return;
	uint64_t *lowest = &machine->stack[machine->depth - count];

	memmove(lowest + 1, lowest, (count - 1) * sizeof(*lowest));
	*lowest = top;
}

static bool read_constant(struct cursor *code, uint8_t operation, uint64_t *value)
{
	/* clang-format off */
	switch (operation) {
	case DW_OP_const1u: *value = cursor_u8(code); break;
	case DW_OP_const1s: *value = (uint64_t)(int8_t)cursor_u8(code); break;
	case DW_OP_const2u: *value = cursor_u16(code); break;
	case DW_OP_const2s: *value = (uint64_t)(int16_t)cursor_u16(code); break;
	case DW_OP_const4u: *value = cursor_u32(code); break;
	case DW_OP_const4s: *value = (uint64_t)(int32_t)cursor_u32(code); break;
	case DW_OP_const8u:
	case DW_OP_const8s: *value = cursor_u64(code); break;
	case DW_OP_constu: *value = cursor_uleb(code); break;
	case DW_OP_consts: *value = (uint64_t)cursor_sleb(code); break;
	default:
		*value = (uint64_t)operation - DW_OP_lit0;
		return operation >= DW_OP_lit0 && operation <= DW_OP_lit31;
	}
	/* clang-format on */
	return true;
}

static uint64_t combine(struct machine *machine, uint8_t operation, uint64_t a, uint64_t b)
{
	int64_t left = (int64_t)a, right = (int64_t)b;

	/* clang-format off */
	switch (operation) {
	case DW_OP_and: return a & b;
	case DW_OP_or: return a | b;
	case DW_OP_xor: return a ^ b;
	case DW_OP_plus: return a + b;
	case DW_OP_minus: return a - b;
	case DW_OP_mul: return a * b;
	case DW_OP_shl: return b < 64 ? a << b : 0;
	case DW_OP_shr: return b < 64 ? a >> b : 0;
	case DW_OP_shra: return (uint64_t)(left >> MIN(b, 63));
	case DW_OP_eq: return a == b;
	case DW_OP_ne: return a != b;
	case DW_OP_ge: return left >= right;
	case DW_OP_gt: return left > right;
	case DW_OP_le: return left <= right;
	case DW_OP_lt: return left < right;
	default: break;
	}
	/* clang-format on */
	if (operation == DW_OP_mod && b)
		return a % b;
	if (operation == DW_OP_div && b)
		return right == -1 ? -a : (uint64_t)(left / right);
	stop(machine, STEP_BAD_RULE);
	return 0;
}

static void operate(struct machine *machine, uint8_t operation)
{
	struct cursor *code = &machine->code;
	uint64_t value;

	/* clang-format off */
	switch (operation) {
	case DW_OP_nop: return;
	case DW_OP_dup: push(machine, peek(machine, 0)); return;
	case DW_OP_over: push(machine, peek(machine, 1)); return;
	case DW_OP_pick: push(machine, peek(machine, cursor_u8(code))); return;
	case DW_OP_drop: pop(machine); return;
	case DW_OP_swap: rotate(machine, 2); return;
	case DW_OP_rot: rotate(machine, 3); return;
	case DW_OP_deref: dereference(machine, 8); return;
	case DW_OP_deref_size: dereference(machine, cursor_u8(code)); return;
	case DW_OP_neg: push(machine, -pop(machine)); return;
	case DW_OP_not: push(machine, ~pop(machine)); return;
	case DW_OP_abs: value = pop(machine); push(machine, value >> 63 ? -value : value); return;
	case DW_OP_plus_uconst: push(machine, pop(machine) + cursor_uleb(code)); return;
	case DW_OP_skip: jump(machine, true); return;
	case DW_OP_bra: jump(machine, pop(machine)); return;
	case DW_OP_bregx: push_register(machine, cursor_uleb(code)); return;
	default: break;
	}
	/* clang-format on */
	if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
		push_register(machine, (uint64_t)operation - DW_OP_breg0);
	} else if (read_constant(code, operation, &value)) {
		push(machine, value);
	} else {
		value = pop(machine);
		push(machine, combine(machine, operation, pop(machine), value));
	}
}

enum step expression_evaluate(struct cursor code, const struct window *window,
			      const struct registers *registers, const uint64_t *first,
			      uint64_t *result)
{
	struct machine machine = {
		.whole = code, .code = code, .window = window, .registers = registers
	};

	if (first)
		push(&machine, *first);
	for (int i = 0; i < EXPRESSION_OPERATION_LIMIT && machine.state == STEP_DONE &&
			cursor_left(&machine.code);
	     i++)
		operate(&machine, cursor_u8(&machine.code));
	if (machine.code.failed || cursor_left(&machine.code))
		stop(&machine, STEP_BAD_RULE);
	*result = peek(&machine, 0);
	return machine.state;
}
