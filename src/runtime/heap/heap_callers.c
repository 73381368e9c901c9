#include "runtime/heap/heap_callers.h"

enum {
	/* A key's latest path is taken after so many sightings, and so many for each change. */
	LEAST_SIGHTINGS = 2,
	SIGHTINGS_A_CHANGE = 100,
	/* The number of readings in a row that must have had a frame, for it to have lasted. */
	LEAST_AGE = 4
};

static void add(struct heap *heap, uint64_t managed)
{
	if (managed)
		shortage_check(heap->codes.process->shortage, vector_push(&heap->output, managed));
}

/* Adds a reading's frames below `end`, down to the entry of their call. */
static void add_from_reading(struct heap *heap, const heap_frames *frames, size_t end)
{
	while (end--) {
		add(heap, frames->items[end].managed);
		if (frames->items[end].is_entry)
			break;
	}
}

/* Adds the callers within one call of a path, which has `inner` more calls within that. */
static void add_from_path(struct heap *heap, uint32_t step, size_t inner)
{
	const struct heap_step *steps = heap->paths.steps.items;

	for (; step && inner; step = steps[step - 1].caller)
		inner -= steps[step - 1].is_entry;
	while (step && !steps[step - 1].is_entry && (step = steps[step - 1].caller))
		add(heap, steps[step - 1].managed);
}

static struct heap_keys keys_of(const struct heap_call *call)
{
	const struct heap_code *code = call->anchor.code;

	return heap_keys_of(call->setting, code->serial, call->anchor.frame, code->frame_size);
}

static bool is_steady(const struct heap_memory *memory)
{
	return memory &&
	       memory->sightings >= LEAST_SIGHTINGS + SIGHTINGS_A_CHANGE * memory->changes;
}

/*
 * Where several paths agree in all that a sample shows, the latest is as likely as it is frequent.
 * So each gets its share. But no reading shows which of them a function in C belongs to.
 */
static bool may_draw(const struct heap *heap, const struct walk *walk)
{
	const struct heap_call *call = heap->calls.items;
	const struct mapping *home =
		address_space_find(walk->space, walk->addresses[call->index], walk->time);

	for (uint32_t i = 0; i < call->index; i++) {
		const struct mapping *mapping =
			address_space_find(walk->space, walk->addresses[i], walk->time);

		if (!mapping || !home || mapping->binary != home->binary)
			return false;
	}
	return !call->index ||
	       (heap->type->is_at_call && !heap->type->is_at_call(heap, &call->anchor));
}

/* Tries the far keys, from the one that says the most of the sample. */
static bool add_by_inner_calls(struct heap *heap, const struct walk *walk,
			       const struct heap_call *call)
{
	size_t inner = 0;

	for (const struct heap_call *other = heap->calls.items; other < call; other++)
		inner += !other->is_idle;
	for (const struct heap_call *other = heap->calls.items; other <= call; other++) {
		if (other->is_idle)
			continue;
		const struct heap_memory *memory =
			other->anchor.code ? heap_paths_recall(&heap->paths, keys_of(other).far)
					   : NULL;

		if (is_steady(memory) || (memory && memory->changes && other == heap->calls.items &&
					  may_draw(heap, walk))) {
			add_from_path(heap, memory->step, inner);
			return true;
		}
		inner--;
	}
	return false;
}

/* Whether the native call that a reading's frame is in has this setting. */
static bool has_setting(const heap_frames *frames, size_t index, struct heap_setting setting)
{
	while (index && !frames->items[index].is_entry)
		index--;
	const struct heap_frame *outer = index ? &frames->items[index - 1] : NULL;

	return setting.is_resumed == !frames->items[index].size &&
	       setting.code_serial == (outer ? outer->code_serial : 0) &&
	       (!outer || !outer->size || setting.top == outer->address + outer->size);
}

/* Brief calls can be alike in a few readings by chance, and then their path changes often. */
static bool has_lasted(const struct heap *heap, const struct heap_frame *frame,
		       const struct heap_call *call, uint64_t time)
{
	const struct heap_memory *memory = heap_paths_recall(&heap->paths, keys_of(call).far);

	return frame->age >= LEAST_AGE && frame->since <= time && time <= heap->thread->latest_at &&
	       (!memory || memory->sightings >= 2 * LEAST_AGE * memory->changes);
}

/* For an anchor whose caller, the frame that ends where it begins, has outlasted the sample. */
static bool add_lasting_callers(struct heap *heap, const struct heap_call *call, uint64_t time)
{
	const heap_frames *frames = heap->thread ? &heap->thread->latest : NULL;
	size_t index = frames ? frames->count : 0;

	while (index-- &&
	       (!frames->items[index].size ||
		frames->items[index].address + frames->items[index].size != call->anchor.frame))
		;
	if (index == SIZE_MAX || !has_lasted(heap, &frames->items[index], call, time) ||
	    !has_setting(frames, index, call->setting))
		return false;
	const struct heap_frame *caller = &frames->items[index];
	struct heap_code *code = heap_code_at(&heap->codes, caller->code_address);

	/* One that has moved on since is known, but its line is not. */
	if (code && caller->managed)
		add(heap, caller->offset == heap->thread->earlier.items[index].offset
				  ? caller->managed
				  : heap_code_frame(&heap->codes, code, HEAP_NO_OFFSET));
	if (!caller->is_entry)
		add_from_reading(heap, frames, index);
	return code;
}

static bool add_callers(struct heap *heap, const struct walk *walk, const struct heap_call *call)
{
	const struct heap_memory *memory = heap_paths_recall(&heap->paths, keys_of(call).near);

	if (!is_steady(memory))
		return add_by_inner_calls(heap, walk, call) ||
		       add_lasting_callers(heap, call, walk->time);
	add_from_path(heap, memory->step, 0);
	return true;
}

/* A hash of the interpreter's two native callers, past any trampoline. It holds for a build. */
static uint64_t caller_of(const struct runtime_process *process, const struct walk *walk,
			  uint32_t index)
{
	const struct mapping *mapping =
		++index < walk->count
			? address_space_find(walk->space, walk->addresses[index], walk->time)
			: NULL;

	while (mapping && mapping->binary->pid && index + 1 < walk->count)
		mapping = address_space_find(walk->space, walk->addresses[++index], walk->time);
	return mapping && index + 1 < walk->count
		       ? hash_u64(walk->addresses[index] - process->bias) ^
				 (walk->addresses[index + 1] & 0xfff)
		       : 0;
}

static struct heap_entrance *entrance_at(struct heap_build *build, uint64_t address)
{
	struct heap_entrance *entrance = build->entrances;

	while (entrance->address && entrance->address != address &&
	       entrance + 1 < build->entrances + COUNT_OF(build->entrances))
		entrance++;
	if (entrance->address != address)
		*entrance = (struct heap_entrance){ .address = address };
	return entrance;
}

/*
 * Sets `is_resumed`, and `is_entry` if the anchor can have no callers within its call. A generator
 * takes no room among the frames, so it is learnt which native callers resume one.
 */
static void settle_entrance(struct heap *heap, const struct walk *walk, struct heap_call *call)
{
	const bool is_generator = !call->anchor.code->frame_size;
	struct heap_entrance *entrance =
		entrance_at(heap->build, caller_of(heap->codes.process, walk, call->index));
	bool is_known[2];

	for (size_t i = 0; i < COUNT_OF(is_known); i++) {
		call->setting.is_resumed = i;
		is_known[i] = heap_paths_recall(&heap->paths, keys_of(call).near);
	}
	/* A generator's first instructions run as any function's do. */
	call->is_entry = heap->resumes_natively && is_generator &&
			 call->anchor.frame - call->setting.top > 16 * KIB;
	if (call->is_entry || is_known[false] != is_known[true])
		entrance->resumptions += call->is_entry || is_known[true] ? 1 : -1;
	call->setting.is_resumed = call->is_entry || entrance->resumptions > 0;
	call->is_entry |= call->anchor.frame == call->setting.top &&
			  (entrance->resumptions < 0 || heap->has_even_frames);
}

/* Calls that were joined have no locals. They have lasted, or they could not have been joined. */
static bool find_joined_call(const struct heap *heap, const struct runtime_stack *stack,
			     struct heap_call *call, size_t *next)
{
	const heap_frames *frames = heap->thread && !stack->is_cut ? &heap->thread->latest : NULL;

	if (!frames || *next >= frames->count)
		return false;
	call->setting.is_resumed = !frames->items[*next].size;
	for (++*next; *next < frames->count && !frames->items[*next].is_entry;)
		++*next;
	return (call->end_in_reading = *next);
}

static void settle_calls(struct heap *heap, const struct runtime_stack *stack)
{
	struct heap_setting setting = { .far_key = heap->thread ? heap->thread->state : 0 };
	size_t next = 0;

	for (size_t i = heap->calls.count; i-- > 0;) {
		struct heap_call *call = &heap->calls.items[i];
		const struct heap_code *code = call->anchor.code;

		call->setting = setting;
		call->is_entry = heap->calls_natively;
		if (call->is_idle)
			continue;
		if (code && !heap->calls_natively)
			settle_entrance(heap, stack->walk, call);
		if (code) {
			setting = heap_setting_after(call->setting, code->serial,
						     call->anchor.frame, code->frame_size);
		} else if (!call->has_locals && !call->is_compiled &&
			   find_joined_call(heap, stack, call, &next)) {
			const struct heap_frame *last = &heap->thread->latest.items[next - 1];

			setting = heap_setting_after(call->setting, last->code_serial,
						     last->address, last->size);
		} else {
			setting = (struct heap_setting){ .code_serial = UINT64_MAX };
		}
	}
}

/* Of a call that lacks frames, the outer ones are still known if they have lasted long. */
static void add_oldest_callers(struct heap *heap, const struct heap_call *call, uint64_t time)
{
	const heap_frames *frames = heap->thread ? &heap->thread->latest : NULL;
	size_t end = frames && time <= heap->thread->latest_at ? frames->count : 0;

	for (; end; end--) {
		const struct heap_frame *frame = &frames->items[end - 1];

		if (frame->age >= 2 * LEAST_AGE && frame->since <= time &&
		    frame->address != call->anchor.frame &&
		    (!frame->size || (int64_t)(call->anchor.frame - frame->address) > 0))
			break;
	}
	if (end && call->anchor.frame && has_setting(frames, end - 1, call->setting))
		add_from_reading(heap, frames, end);
}

/* Returns whether it has all its frames. */
static bool add_call(struct heap *heap, struct runtime_stack *stack, const struct heap_call *call)
{
	const struct heap_anchor *anchor = &call->anchor;

	stack->is_recalled |= !call->is_entry || call->end_in_reading;
	if (call->is_compiled)
		add(heap, stack->walk->addresses[call->index]);
	if (call->end_in_reading)
		add_from_reading(heap, &heap->thread->latest, call->end_in_reading);
	if (!anchor->code)
		return call->end_in_reading;
	if (!anchor->code->is_hidden)
		add(heap, heap_code_frame(&heap->codes, anchor->code, anchor->offset));
	return call->is_entry || add_callers(heap, stack->walk, call);
}

bool heap_resolve_calls(struct heap *heap, struct runtime_stack *stack)
{
	bool are_whole = true;

	settle_calls(heap, stack);
	vector_for_each(call, &heap->calls) {
		call->first = heap->output.count;
		if (!call->is_idle && !add_call(heap, stack, call)) {
			add(heap,
			    runtime_frame(heap->codes.process,
					  (struct managed_frame){ .name = "[unread frames]" }));
			add_oldest_callers(heap, call, stack->walk->time);
			are_whole = false;
		}
		call->count = heap->output.count - call->first;
	}
	return are_whole;
}
