/* DWARF expressions with known values, and ones that must fail rather than hang or overrun. */
#include <dwarf.h>

#include "unit.h"
#include "unwind/expression.h"

#define CODE(...)                                                                                  \
	cursor_over((const unsigned char[]){ __VA_ARGS__ },                                        \
		    sizeof((const unsigned char[]){ __VA_ARGS__ }))

static const uint64_t words[] = { 0x1122334455667788, 0x1000 };
static const struct window window = { (const unsigned char *)words, 0x1000, .size = sizeof(words) };
static const struct registers registers = { .known = 1 << 7 | 1 << 16,
					    .values = { [7] = 0x1000, [16] = 0x40102b } };

static enum step outcome(struct cursor code)
{
	uint64_t value;

	return expression_evaluate(code, &window, &registers, NULL, &value);
}

static int64_t value_of(struct cursor code)
{
	uint64_t value;

	assert_int_equal(expression_evaluate(code, &window, &registers, NULL, &value), STEP_DONE);
	return (int64_t)value;
}

static void constants_have_their_size_and_sign(void **state)
{
	(void)state;
	assert_int_equal(value_of(CODE(DW_OP_lit31)), 31);
	assert_int_equal(value_of(CODE(DW_OP_const1u, 0xfe)), 254);
	assert_int_equal(value_of(CODE(DW_OP_const1s, 0xfe)), -2);
	assert_int_equal(value_of(CODE(DW_OP_const2s, 0, 0xff)), -256);
	assert_int_equal(value_of(CODE(DW_OP_const4u, 0, 0, 0, 0x80)), 0x80000000);
	assert_int_equal(value_of(CODE(DW_OP_const4s, 0, 0, 0, 0x80)), INT32_MIN);
	assert_int_equal(value_of(CODE(DW_OP_constu, 0x80, 1)), 128);
	assert_int_equal(value_of(CODE(DW_OP_consts, 0x7f)), -1);
}

static void operators_take_their_operands_in_order(void **state)
{
	(void)state;
	static const struct {
		uint8_t operation;
		int64_t of_minus_7_and_2;
	} cases[] = {
		{ DW_OP_plus, -5 },
		{ DW_OP_minus, -9 },
		{ DW_OP_mul, -14 },
		{ DW_OP_div, -3 },
		{ DW_OP_mod, 1 },
		{ DW_OP_and, 0 },
		{ DW_OP_or, -5 },
		{ DW_OP_xor, -5 },
		{ DW_OP_shl, -28 },
		{ DW_OP_shra, -2 },
		{ DW_OP_lt, 1 },
		{ DW_OP_le, 1 },
		{ DW_OP_gt, 0 },
		{ DW_OP_ge, 0 },
		{ DW_OP_eq, 0 },
		{ DW_OP_ne, 1 },
		{ DW_OP_shr, INT64_MAX / 2 - 1 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(
			value_of(CODE(DW_OP_const1s, 0xf9, DW_OP_lit2, cases[i].operation)),
			cases[i].of_minus_7_and_2);
}

static void the_stack_can_be_rearranged(void **state)
{
	(void)state;
	assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_minus)), 4);
	assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_over)), 1);
	assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_pick, 2)), 1);
	assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot)), 2);
	assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_drop,
				       DW_OP_drop)),
			 3);
}

static void branches_go_by_the_top_of_the_stack(void **state)
{
	(void)state;
	assert_int_equal(value_of(CODE(DW_OP_lit4, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_neg)), 4);
	assert_int_equal(value_of(CODE(DW_OP_lit4, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_neg)), -4);
}

static void registers_and_the_stack_are_read(void **state)
{
	(void)state;
	assert_int_equal(value_of(CODE(DW_OP_breg7, 8, DW_OP_deref, DW_OP_deref)), words[0]);
	assert_int_equal(value_of(CODE(DW_OP_bregx, 7, 0, DW_OP_deref_size, 2)), 0x7788);
	/* The linker's rule for a stub that has pushed its number. */
	assert_int_equal(value_of(CODE(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and,
				       DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus)),
			 0x1010);
	assert_int_equal(outcome(CODE(DW_OP_breg3, 0)), STEP_UNKNOWN_REGISTER);
	assert_int_equal(outcome(CODE(DW_OP_breg7, 9, DW_OP_deref)), STEP_OUTSIDE_WINDOW);
	assert_int_equal(outcome(CODE(DW_OP_breg7, 0x7f, DW_OP_deref)), STEP_IN_RED_ZONE);
}

static void nonsense_is_a_bad_rule(void **state)
{
	(void)state;
	assert_int_equal(outcome(CODE(DW_OP_nop)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_lit1, DW_OP_plus)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_lit1, DW_OP_lit0, DW_OP_div)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_const4u, 1)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_bregx, 99, 0)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff)), STEP_BAD_RULE);
	assert_int_equal(outcome(CODE(DW_OP_lit1, DW_OP_skip, 0xf0, 0xff)), STEP_BAD_RULE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constants_have_their_size_and_sign),
		cmocka_unit_test(operators_take_their_operands_in_order),
		cmocka_unit_test(the_stack_can_be_rearranged),
		cmocka_unit_test(branches_go_by_the_top_of_the_stack),
		cmocka_unit_test(registers_and_the_stack_are_read),
		cmocka_unit_test(nonsense_is_a_bad_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
