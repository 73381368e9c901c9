#include "runtime/locals.h"

enum {
	/* Of an architecture's `preserved`, the stack pointer and the return column come first. */
	FIRST_LOCAL = 2,
	/* These set its tags in the rule cache apart from the unwinder's. */
	CALLER_QUESTION = 1,
	EXACT_QUESTION = 2
};

/* Where a function has saved each register: in words below its top, or 0. */
union saved_slots {
	uint8_t slots[LOCAL_REGISTERS];
	uint64_t all;
};

static union saved_slots find_slots(const struct runtime_stack *stack, uint32_t index)
{
	const struct rule_source *source = &stack->rules->source;
	const uint64_t address = stack->walk->addresses[index];
	AUTO(image_release) struct image *image = NULL;
	union saved_slots saved = { .all = 0 };
	struct row row;
	const struct rule rule = rule_find(
		source, address_space_find(stack->walk->space, address, stack->walk->time), address,
		!index, &row, &image);

	for (size_t i = 0; (rule_is_quick(rule) || rule.kind == RULE_ROW) && i < LOCAL_REGISTERS;
	     i++) {
		const struct column column =
			row.columns[source->architecture->preserved[FIRST_LOCAL + i]];

		if (column.how == RECOVER_AT_OFFSET && column.value < 0 &&
		    column.value > -8 * UINT8_MAX)
			saved.slots[i] = (uint8_t)(-column.value / 8);
	}
	return saved;
}

static void leave_frame(struct locals *locals)
{
	const struct runtime_stack *stack = locals->stack;
	const struct walk *walk = stack->walk;
	const uint32_t index = locals->index++;
	const uint64_t tag =
		hash_u64(walk->addresses[index] ^ address_space_salt(walk->space, walk->time)) +
		(index ? CALLER_QUESTION : EXACT_QUESTION);
	struct cached_rule *entry = rule_cache_entry(stack->rules, tag);

	if (entry->tag != tag)
		*entry = (struct cached_rule){ tag, .answer = find_slots(stack, index).all };
	const union saved_slots saved = { .all = entry->answer };
	const uint8_t *numbers = stack->rules->source.architecture->preserved + FIRST_LOCAL;

	/* A slot below the window was popped by an epilogue, so the register is right as it is. */
	for (size_t i = 0; i < LOCAL_REGISTERS; i++)
		if (saved.slots[i])
			window_load(&walk->window,
				    walk->stack_pointers[index + 1] - 8 * (uint64_t)saved.slots[i],
				    &locals->registers[numbers[i]]);
	locals->registers[numbers[0]] = walk->frame_pointers[index + 1];
}

void locals_begin(struct locals *locals, const struct runtime_stack *stack)
{
	locals->stack = stack;
	locals->index = 0;
	memcpy(locals->registers, stack->walk->first.values, sizeof(locals->registers));
}

bool locals_move_to(struct locals *locals, uint32_t index)
{
	const struct walk *walk = locals->stack->walk;
	const uint8_t *numbers = locals->stack->rules->source.architecture->preserved + FIRST_LOCAL;

	if (index + 1 >= locals->stack->walked)
		return false;
	while (locals->index < index)
		leave_frame(locals);
	for (locals->count = 0; locals->count < LOCAL_REGISTERS; locals->count++)
		locals->words[locals->count] = locals->registers[numbers[locals->count]];
	for (uint64_t at = walk->stack_pointers[index + 1] - 8;
	     at >= walk->stack_pointers[index] && locals->count < LOCAL_LIMIT; at -= 8)
		if (!window_load(&walk->window, at, &locals->words[locals->count++]))
			return false;
	return true;
}
