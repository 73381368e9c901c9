#include "runtime/heap/heap_variables.h"

/* These count machine instructions. */
enum {
	PATH_LIMIT = 256,
	SEARCH_LIMIT = 2048
};

/* A search for a way on that keeps both variables. */
struct way_on {
	const struct heap_loop *loop;
	struct code_reader reader;
	/* It may end where they are noted. Other stores look alike, so that comes second. */
	bool takes_note;
	int budget;
	uint16_t visited[2 * SEARCH_LIMIT]; /* the low bits of addresses, by hash */
};

static uint64_t spoiled_by_calls(const struct architecture *architecture)
{
	uint64_t spoiled = UINT64_MAX;

	for (size_t i = 0; i < architecture->preserved_count; i++)
		spoiled &= ~(UINT64_C(1) << architecture->preserved[i]);
	return spoiled;
}

static bool undo(const struct heap_loop *loop, const struct effect *effect, struct value *values)
{
	for (size_t i = 0; i < HEAP_VARIABLE_COUNT; i++)
		if (!heap_loop_keeps(loop, values[i] = value_undo(values[i], effect)))
			return false;
	return true;
}

/* Sets `values` to where the variables are at an address. The likelier way goes straight on. */
static bool follow(struct way_on *search, uint64_t address, int depth, struct value *values)
{
	const struct heap_loop *loop = search->loop;
	uint16_t *visited = &search->visited[hash_u64(address) % COUNT_OF(search->visited)];

	if (depth == PATH_LIMIT || *visited == (uint16_t)address || search->budget-- <= 0 ||
	    !heap_loop_holds(loop, address))
		return false;
	*visited = (uint16_t)address;
	struct effect effect = code_decode(&search->reader, address);

	if (effect.flow == FLOW_COMPUTED)
		return memcpy(values, loop->at_handlers, sizeof(loop->at_handlers));
	if (search->takes_note && heap_loop_notes(loop, &effect, values))
		return true;
	if (effect.flow == FLOW_CALL)
		effect.spoiled = spoiled_by_calls(search->reader.code.architecture);
	return (effect_goes_on(&effect) &&
		follow(search, address + effect.size, depth + 1, values) &&
		undo(loop, &effect, values)) ||
	       (effect_jumps(&effect) && follow(search, effect.target, depth + 1, values));
}

static bool trace(const struct runtime_process *process, const struct heap_loop *loop,
		  uint64_t address, bool is_in_call, bool takes_note, struct value *values)
{
	struct way_on search = { loop,
				 { .code = { process->architecture, process->image, 0 } },
				 takes_note,
				 .budget = SEARCH_LIMIT };
	const struct effect call = { .spoiled = spoiled_by_calls(process->architecture) };

	return follow(&search, address + is_in_call, 0, values) &&
	       (!is_in_call || undo(loop, &call, values));
}

static const struct heap_site *find_site(const struct runtime_process *process,
					 struct heap_loop *loop, uint64_t address, bool is_in_call)
{
	const uint64_t key = 2 * address + is_in_call;
	struct heap_site *site = &loop->sites[hash_u64(key) % COUNT_OF(loop->sites)];

	if (site->key != key && !trace(process, loop, address, is_in_call, false, site->values) &&
	    !(loop->noted_at && trace(process, loop, address, is_in_call, true, site->values)))
		site->values->base = REGISTER_NONE;
	site->key = key;
	return site;
}

static uint64_t evaluate(const struct locals *locals, struct value value)
{
	const struct runtime_stack *stack = locals->stack;
	uint64_t word = value.base == stack->rules->source.architecture->stack_register
				? stack->walk->stack_pointers[locals->index]
				: locals->registers[value.base];

	if (value.loads &&
	    !window_load(&stack->walk->window, word + (uint64_t)value.offsets[0], &word))
		return 0;
	return word + (uint64_t)value.offsets[value.loads];
}

bool heap_read_variables(const struct runtime_process *process, struct heap_loop *loop,
			 const struct locals *locals, uint64_t values[HEAP_VARIABLE_COUNT])
{
	const uint64_t address = locals->stack->walk->addresses[locals->index] - process->bias;
	const struct heap_site *site =
		loop->saved->loads ? NULL : find_site(process, loop, address, locals->index);
	const bool is_traced = site && site->values->base != REGISTER_NONE;

	for (size_t i = 0; i < HEAP_VARIABLE_COUNT; i++)
		values[i] = evaluate(locals, is_traced ? site->values[i] : loop->at_handlers[i]);
	return is_traced || !site;
}

void heap_restore_variables(const struct heap_loop *loop, struct locals *locals)
{
	for (size_t i = 0; i < HEAP_VARIABLE_COUNT && loop->saved[i].loads; i++)
		locals->registers[loop->at_handlers[i].base] = evaluate(locals, loop->saved[i]);
}
