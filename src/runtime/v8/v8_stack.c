#include "runtime/v8/v8_stack.h"

#include "runtime/v8/v8_frames.h"

/* Where the interpreter keeps its place between calls, by DWARF's numbers. */
enum {
	OFFSET_REGISTER = 9,
	BYTECODE_REGISTER = 12
};

/* The fixed slots of a frame; 0 for those that it lacks. */
struct slots {
	uint64_t closure, bytecode, offset;
};

static struct slots slots_between(const struct window *window, uint64_t sp, uint64_t fp)
{
	uint64_t words[-V8_FRAME_OFFSET / V8_WORD + 1] = { 0 };

	for (uint64_t i = 1; i < COUNT_OF(words) && fp - i * V8_WORD >= sp; i++)
		window_load(window, fp - i * V8_WORD, &words[i]);
	const struct slots slots = { words[-V8_FRAME_FUNCTION / V8_WORD],
				     words[-V8_FRAME_BYTECODE / V8_WORD],
				     words[-V8_FRAME_OFFSET / V8_WORD] };

	return v8_is_pointer(words[-V8_FRAME_CONTEXT / V8_WORD]) && v8_is_pointer(slots.closure)
		       ? slots
		       : (struct slots){ 0 };
}

static struct slots slots_of(const struct runtime_stack *stack, uint32_t index)
{
	const struct walk *walk = stack->walk;
	const uint64_t *tops = walk->stack_pointers, *records = walk->frame_pointers;

	if (index + 1 >= stack->walked && walk->outer.size && index + 1 < walk->count)
		return slots_between(&walk->outer, tops[index], tops[index + 1] - V8_RECORD_SIZE);
	/* Code that has made no frame sees its caller's frame pointer. */
	if (index >= stack->walked ||
	    (index + 1 < stack->walked && records[index + 1] == records[index]))
		return (struct slots){ 0 };
	return slots_between(&walk->window, tops[index], records[index]);
}

/* A handler of bytecode stores its offset in the frame only before it makes a call. */
static int32_t bytecode_offset(const struct v8_cache *cache, const struct walk *walk,
			       uint32_t index, const struct v8_code *code, struct slots slots)
{
	const uint64_t base = cache->heap.layout.bytecode_start - 1;
	const uint64_t live = walk->first.values[OFFSET_REGISTER] - base;

	if (index == 1 && walk->frame_pointers[0] == walk->frame_pointers[1] &&
	    walk->first.values[BYTECODE_REGISTER] == slots.bytecode && live < code->size)
		return (int32_t)live;
	return (int32_t)((uint32_t)v8_integer(slots.offset) - (uint32_t)base);
}

/* Other frames may look alike, but their closures do not own the bytecode. */
static struct v8_frames as_interpreted(struct v8_cache *cache, const struct runtime_stack *stack,
				       uint32_t index, struct slots slots)
{
	const struct walk *walk = stack->walk;
	const uint64_t address = walk->addresses[index];
	const bool is_proven = map_number(&cache->returns, address);

	if (!v8_is_pointer(slots.bytecode) || !slots.offset || !v8_is_integer(slots.offset))
		return is_proven ? v8_frames_of_bytecode(cache, NULL, 0) : (struct v8_frames){ 0 };
	struct v8_code *code = v8_cache_bytecode(cache, slots.bytecode,
						 (struct v8_sighting){ walk->time, slots.closure });

	if (!is_proven) {
		if (!code || v8_read_field(&cache->heap, slots.closure,
					   cache->heap.layout.function_shared) != code->shared)
			return (struct v8_frames){ 0 };
		if (index)
			v8_cache_note(cache, &cache->returns, address, 1);
	}
	return v8_frames_of_bytecode(cache, code,
				     code ? bytecode_offset(cache, walk, index, code, slots) : 0);
}

static struct v8_frames frames_at(struct v8_cache *cache, const struct runtime_stack *stack,
				  uint32_t index)
{
	const struct walk *walk = stack->walk;
	const uint64_t address = walk->addresses[index];
	const struct slots slots = slots_of(stack, index);
	const struct mapping *mapping = address_space_find(walk->space, address, walk->time);

	if (!mapping)
		return (struct v8_frames){ 0 };
	if (!mapping->binary->pid)
		return mapping->binary->runtimes ? as_interpreted(cache, stack, index, slots)
						 : (struct v8_frames){ 0 };
	/* A function that has yet to make its frame still has its closure in a register. */
	const struct v8_sighting sighting = {
		walk->time, slots.closure
				    ?: index > 1 ? 0
						 : walk->first.values[V8_CLOSURE_REGISTER]
	};
	struct v8_code *code = v8_cache_machine_code(cache, address, mapping->start, sighting);

	if (code && code->kind != V8_STUB)
		return v8_frames_of_machine_code(cache, code, address, sighting);
	const struct v8_frames frames = as_interpreted(cache, stack, index, slots);

	return frames.count || code || !slots.closure ? frames
						      : v8_frames_of_bytecode(cache, NULL, 0);
}

void v8_stack_describe(struct v8_cache *cache, struct runtime_stack *stack)
{
	const struct walk *walk = stack->walk;
	uint64_t callee = 0;

	joined_callers_begin(&cache->callers, walk);
	for (uint32_t i = 0; i < walk->count; i++) {
		const struct v8_frames frames = frames_at(cache, stack, i);

		if (!frames.count)
			continue;
		const bool is_sure =
			frames.addresses[0] &&
			(i < stack->walked || !map_number(&cache->returns, walk->addresses[i]) ||
			 joined_callers_confirm(&cache->callers, cache->heap.process,
						walk->stack_pointers[i], callee,
						frames.addresses[0]));

		if (is_sure)
			runtime_replace(stack, i, frames.addresses, frames.count);
		stack->lacks_frames |= !is_sure;
		callee = frames.addresses[frames.count - 1];
	}
}
