#include "runtime/heap/heap_callers.h"

static bool add(struct heap *heap, uint64_t managed)
{
	return !managed ||
	       shortage_check(heap->codes.process->shortage, vector_push(&heap->output, managed));
}

/* Adds a reading's frames below `end`, down to the entry of their call. */
static void add_from_reading(struct heap *heap, const heap_frames *frames, size_t end)
{
	while (end-- && add(heap, frames->items[end].managed) && !frames->items[end].is_entry)
		;
}

/* The frame of a reading that lies where the anchor does, or that ends there. Or SIZE_MAX. */
static size_t find_in_reading(const heap_frames *frames, const struct heap_anchor *anchor,
			      bool or_before)
{
	for (size_t i = frames->count; i-- > 0;) {
		const struct heap_frame *frame = &frames->items[i];

		if (or_before ? frame->size && frame->address + frame->size == anchor->frame
			      : frame->address == anchor->frame &&
					frame->code_serial == anchor->code->serial)
			return i;
	}
	return SIZE_MAX;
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

/* Whether a frame was there before the sample, and still is after it. */
static bool has_lasted(const struct heap_thread *thread, size_t index, uint64_t time)
{
	return thread->earlier_at <= time && index < thread->earlier.count &&
	       thread->earlier.items[index].address == thread->latest.items[index].address &&
	       thread->earlier.items[index].code_serial == thread->latest.items[index].code_serial;
}

/* A caller that is in another call by now is known, but its line is not. */
static bool add_lasting_callers(struct heap *heap, struct heap_setting setting,
				const struct heap_anchor *anchor, uint64_t time)
{
	const struct heap_thread *thread = heap->thread;
	const size_t index = thread ? find_in_reading(&thread->latest, anchor, true) : SIZE_MAX;

	if (index == SIZE_MAX || !has_lasted(thread, index, time) ||
	    !has_setting(&thread->latest, index, setting))
		return false;
	const struct heap_frame *caller = &thread->latest.items[index];
	struct heap_code *code = heap_code_at(&heap->codes, caller->code_address);

	if (code && caller->managed)
		add(heap, caller->offset == thread->earlier.items[index].offset
				  ? caller->managed
				  : heap_code_frame(&heap->codes, code, HEAP_NO_OFFSET));
	if (!caller->is_entry)
		add_from_reading(heap, &thread->latest, index);
	return code;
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

static bool add_from_latest(struct heap *heap, struct heap_setting setting,
			    const struct heap_anchor *anchor)
{
	const heap_frames *frames = heap->thread ? &heap->thread->latest : NULL;
	const size_t index = frames ? find_in_reading(frames, anchor, false) : SIZE_MAX;

	if (index == SIZE_MAX || !has_setting(frames, index, setting))
		return false;
	if (!frames->items[index].is_entry)
		add_from_reading(heap, frames, index);
	return true;
}

static bool add_recalled(struct heap *heap, struct heap_setting setting,
			 const struct heap_anchor *anchor)
{
	const struct heap_step *steps = heap->known_calls.paths.steps.items;
	struct heap_gap gap;

	if (!heap_calls_recall(&heap->known_calls, setting, anchor, !heap->has_even_frames, &gap))
		return false;
	for (size_t i = 0; i < gap.count; i++)
		add(heap, gap.callers[i].managed);
	for (uint32_t step = gap.step; step; step = steps[step - 1].caller)
		add(heap, steps[step - 1].managed);
	return true;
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
 * A generator takes no room among the frames. So it is learnt which native callers resume one.
 * The result is above 0 for those, and 0 if it is not known yet.
 */
static int64_t resumptions_by(struct heap *heap, uint64_t caller, struct heap_setting setting,
			  const struct heap_anchor *anchor)
{
	bool is_known[2];
	uint32_t step;

	for (size_t i = 0; i < COUNT_OF(is_known); i++) {
		setting.is_resumed = i;
		is_known[i] =
			heap_paths_recall(&heap->known_calls.paths, setting, anchor->code->serial,
					  anchor->frame, anchor->code->frame_size, &step);
	}
	if (is_known[false] != is_known[true])
		entrance_at(heap->build, caller)->resumptions += is_known[true] ? 1 : -1;
	return entrance_at(heap->build, caller)->resumptions;
}

/* Adds the callers of an anchor within its call. Returns false if they are unknown. */
static bool add_callers(struct heap *heap, struct runtime_stack *stack, struct heap_setting setting,
			const struct heap_call *call)
{
	const struct heap_anchor *anchor = &call->anchor;

	if (heap->calls_natively)
		return true;
	const uint64_t caller = caller_of(heap->codes.process, stack->walk, call->index);

	if (heap->resumes_natively && !anchor->code->frame_size &&
	    anchor->frame - setting.top > 16 * KIB) {
		entrance_at(heap->build, caller)->resumptions++;
		return true;
	}
	const int64_t resumptions = resumptions_by(heap, caller, setting, anchor);

	setting.is_resumed = resumptions > 0;
	if ((resumptions < 0 || heap->has_even_frames) && anchor->frame == setting.top)
		return true;
	stack->is_recalled = true;
	if (!resumptions)
		return add_from_latest(heap, setting, anchor) ||
		       add_lasting_callers(heap, setting, anchor, stack->walk->time);
	return add_from_latest(heap, setting, anchor) || add_recalled(heap, setting, anchor) ||
	       add_lasting_callers(heap, setting, anchor, stack->walk->time) ||
	       (!anchor->code->frame_size && setting.is_resumed &&
		!map_number(&heap->known_calls.numbers, anchor->code->serial));
}

/* Calls that were joined have no locals. They have lasted, or they could not have been joined. */
static bool add_joined_call(struct heap *heap, struct runtime_stack *stack, size_t *next)
{
	const heap_frames *frames = heap->thread && !stack->is_cut ? &heap->thread->latest : NULL;

	if (!frames || *next >= frames->count)
		return false;
	for (++*next; *next < frames->count && !frames->items[*next].is_entry;)
		++*next;
	add_from_reading(heap, frames, *next);
	return stack->is_recalled = true;
}

bool heap_resolve_calls(struct heap *heap, struct runtime_stack *stack)
{
	struct heap_setting setting = { 0 };
	size_t next = 0;
	bool are_whole = true;

	for (size_t i = heap->calls.count; i-- > 0;) {
		struct heap_call *call = &heap->calls.items[i];
		const struct heap_anchor *anchor = &call->anchor;
		bool is_whole = false;

		if (call->is_idle)
			continue;
		call->first = heap->output.count;
		if (call->is_compiled) {
			add(heap, stack->walk->addresses[call->index]);
		} else if (anchor->code) {
			if (!anchor->code->is_hidden)
				add(heap,
				    heap_code_frame(&heap->codes, anchor->code, anchor->offset));
			is_whole = add_callers(heap, stack, setting, call);
			setting = heap_setting_after(setting, anchor->code->serial, anchor->frame,
						     anchor->code->frame_size);
		} else if (!call->has_locals && (is_whole = add_joined_call(heap, stack, &next))) {
			const struct heap_frame *last = &heap->thread->latest.items[next - 1];

			setting = heap_setting_after(setting, last->code_serial, last->address,
						     last->size);
		}
		if (!is_whole)
			add(heap,
			    runtime_frame(heap->codes.process,
					  (struct managed_frame){ .name = "[unread frames]" }));
		are_whole &= is_whole;
		call->count = heap->output.count - call->first;
	}
	return are_whole;
}
