#include "unwind/recipe.h"

#include <dwarf.h>

static const struct value unknown = { .base = REGISTER_NONE };

/* No frame is so large, and sums of two such offsets cannot overflow. */
enum {
	OFFSET_LIMIT = 1 << 28
};

void recipe_begin(const struct architecture *architecture, struct recipe *recipe)
{
	*recipe = (struct recipe){ 0 };
	for (size_t i = 0; i < architecture->preserved_count; i++)
		recipe->values[i].base = architecture->preserved[i];
}

void recipe_enter(const struct architecture *architecture, struct recipe *recipe)
{
	recipe_begin(architecture, recipe);
	if (architecture->has_link_register)
		return;
	recipe->values[VALUE_STACK_POINTER].offsets[0] = architecture->word_size;
	recipe->values[VALUE_RETURN_ADDRESS] =
		(struct value){ architecture->stack_register, .loads = 1 };
}

static struct value undo_action(struct value value, const struct action *action)
{
	const int32_t *offsets = value.offsets;

	if (action->kind == ACTION_STORE)
		return value.loads && value.base == action->base && offsets[0] == action->offset
			       ? (struct value){ action->number,
						 (uint16_t)(value.loads - 1),
						 { offsets[1], offsets[2] } }
			       : value;
	if (value.base != action->number)
		return value;
	if (action->kind == ACTION_LOAD)
		return value.loads < 2
			       ? (struct value){ action->base,
						 (uint16_t)(value.loads + 1),
						 { action->offset, offsets[0], offsets[1] } }
			       : unknown;
	const int64_t sum = (int64_t)offsets[0] + action->offset;

	return llabs(sum) < OFFSET_LIMIT
		       ? (struct value){ action->base,
					 value.loads,
					 { (int32_t)sum, offsets[1], offsets[2] } }
		       : unknown;
}

struct value value_undo(struct value value, const struct effect *effect)
{
	if (effect_spoils(effect, value.base))
		return unknown;
	for (size_t i = effect->action_count; i-- > 0;)
		value = undo_action(value, &effect->actions[i]);
	return value;
}

/* The address that a value is loaded from, plus `distance`. */
static struct value slot_of(struct value value, int32_t distance)
{
	if (!value.loads || value.offsets[value.loads])
		return unknown;
	value.loads--;
	value.offsets[value.loads] =
		(int32_t)((uint32_t)value.offsets[value.loads] + (uint32_t)distance);
	return value;
}

bool recipe_undo(const struct architecture *architecture, struct recipe *recipe,
		 const struct effect *effect)
{
	struct value *values = recipe->values;

	for (size_t i = 0; i < architecture->preserved_count; i++)
		values[i] = value_undo(values[i], effect);
	/* V8 drops a varying number of arguments, and then puts the return address back. */
	if (values[VALUE_STACK_POINTER].base == REGISTER_NONE && !architecture->has_link_register)
		values[VALUE_STACK_POINTER] =
			slot_of(values[VALUE_RETURN_ADDRESS], architecture->word_size);
	return values[VALUE_RETURN_ADDRESS].base != REGISTER_NONE &&
	       (values[VALUE_STACK_POINTER].base != REGISTER_NONE ||
		!architecture->has_link_register);
}

/* Each is a length, a register with no offset, and for each offset a load, a constant and a sum. */
struct expressions {
	unsigned char bytes[PRESERVED_LIMIT * (3 + 3 * 7)];
	size_t size;
};

/* Returns where it starts. */
static int32_t add_expression(struct expressions *all, struct value value)
{
	unsigned char *start = all->bytes + all->size, *at = start + 1;

	*at++ = (unsigned char)(DW_OP_breg0 + value.base);
	*at++ = 0;
	for (size_t i = 0; i <= value.loads; i++) {
		if (i)
			*at++ = DW_OP_deref;
		*at++ = DW_OP_const4s;
		at = mempcpy(at, &value.offsets[i], sizeof(*value.offsets));
		*at++ = DW_OP_plus;
	}
	*start = (unsigned char)(at - start - 1);
	all->size = (size_t)(at - all->bytes);
	return (int32_t)(start - all->bytes);
}

static struct column column_of(struct value value, uint8_t number, struct value top,
			       struct expressions *expressions)
{
	const struct value slot = slot_of(value, 0);

	if (value.base == REGISTER_NONE)
		return (struct column){ RECOVER_UNDEFINED, 0 };
	if (!value.loads && !value.offsets[0])
		return value.base == number ? (struct column){ RECOVER_SAME, 0 }
					    : (struct column){ RECOVER_IN_REGISTER, value.base };
	if (slot.base == REGISTER_NONE)
		return (struct column){ RECOVER_IS_EXPRESSION, add_expression(expressions, value) };
	if (slot.base == top.base && slot.loads == top.loads &&
	    memcmp(slot.offsets, top.offsets, slot.loads * sizeof(*slot.offsets)) == 0)
		return (struct column){ RECOVER_AT_OFFSET,
					(int32_t)((int64_t)slot.offsets[slot.loads] -
						  top.offsets[slot.loads]) };
	return (struct column){ RECOVER_AT_EXPRESSION, add_expression(expressions, slot) };
}

bool recipe_make_row(const struct architecture *architecture, const struct recipe *recipe,
		     struct intern_table *expressions, struct shortage *shortage, struct row *row)
{
	const struct value top = recipe->values[VALUE_STACK_POINTER];
	struct expressions made = { .size = 0 };
	uint32_t number;

	/* What lies below the stack pointer has yet to be stored, through some other register. */
	if (top.base == REGISTER_NONE ||
	    (top.base == architecture->stack_register && top.offsets[0] < 0))
		return false;
	*row = (struct row){ .frame_register = top.base,
			     .frame_value = top.offsets[0],
			     .frame_is_expression = top.loads,
			     .return_column = architecture->return_column,
			     .is_inferred = true };
	if (top.loads)
		row->frame_expression = add_expression(&made, top);
	for (size_t i = VALUE_RETURN_ADDRESS; i < architecture->preserved_count; i++)
		row->columns[architecture->preserved[i]] =
			column_of(recipe->values[i], architecture->preserved[i], top, &made);
	if (!made.size)
		return true;
	if (!shortage_check(shortage, intern(expressions, made.bytes, made.size, &number)))
		return false;
	row->section = cursor_over(intern_at(expressions, number), made.size);
	return true;
}
