#include "runtime/python/python_callers.h"

static bool add(const struct runtime_process *process, struct python *python, uint64_t managed)
{
	return !managed || shortage_check(process->shortage, vector_push(&python->output, managed));
}

/* Adds a reading's frames below `end`, down to the entry of their call. */
static void add_from_reading(const struct runtime_process *process, struct python *python,
			     const python_frames *frames, size_t end)
{
	while (end-- && add(process, python, frames->items[end].managed) &&
	       !frames->items[end].is_entry)
		;
}

/* The frame of a reading that lies where the anchor does, or that ends there. Or SIZE_MAX. */
static size_t find_in_reading(const python_frames *frames, const struct python_anchor *anchor,
			      bool or_before)
{
	for (size_t i = frames->count; i-- > 0;) {
		const struct python_frame *frame = &frames->items[i];

		if (or_before ? frame->size && frame->address + frame->size == anchor->frame
			      : frame->address == anchor->frame &&
					frame->code_serial == anchor->code->serial)
			return i;
	}
	return SIZE_MAX;
}

/* Whether a frame was there before the sample, and still is after it. */
static bool has_lasted(const struct python_thread *thread, size_t index, uint64_t time)
{
	return thread->earlier_at <= time && index < thread->earlier.count &&
	       thread->earlier.items[index].address == thread->latest.items[index].address &&
	       thread->earlier.items[index].code_serial == thread->latest.items[index].code_serial;
}

/* A caller that is in another call by now is known, but its line is not. */
static bool add_lasting_callers(const struct runtime_process *process, struct python *python,
				const struct python_anchor *anchor, uint64_t time)
{
	const struct python_thread *thread = python->thread;
	const size_t index = thread ? find_in_reading(&thread->latest, anchor, true) : SIZE_MAX;

	if (index == SIZE_MAX || !has_lasted(thread, index, time))
		return false;
	const struct python_frame *caller = &thread->latest.items[index];
	struct python_code *code = python_code_at(&python->codes, caller->code_address);

	if (code && caller->managed)
		add(process, python,
		    caller->offset == thread->earlier.items[index].offset
			    ? caller->managed
			    : python_code_frame(&python->codes, code, PYTHON_NO_OFFSET));
	if (!caller->is_entry)
		add_from_reading(process, python, &thread->latest, index);
	return code;
}

/* A hash of the two native callers of the interpreter, past any trampoline. It holds for a build.
 */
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

static bool add_from_latest(const struct runtime_process *process, struct python *python,
			    const struct python_anchor *anchor, bool is_resumed)
{
	const python_frames *frames = python->thread ? &python->thread->latest : NULL;
	size_t index = frames ? find_in_reading(frames, anchor, false) : SIZE_MAX, entry = index;

	if (index == SIZE_MAX)
		return false;
	while (entry && !frames->items[entry].is_entry)
		entry--;
	if (is_resumed != !frames->items[entry].size)
		return false;
	if (entry < index)
		add_from_reading(process, python, frames, index);
	return true;
}

static bool add_recalled(const struct runtime_process *process, struct python *python,
			 struct python_setting setting, const struct python_anchor *anchor)
{
	const struct python_step *steps = python->known_calls.paths.steps.items;
	struct python_gap gap;

	if (!python_calls_recall(&python->known_calls, setting, anchor, &gap))
		return false;
	for (size_t i = 0; i < gap.count; i++)
		add(process, python, gap.callers[i].managed);
	for (uint32_t step = gap.step; step; step = steps[step - 1].caller)
		add(process, python, steps[step - 1].managed);
	return true;
}

/* A generator takes no room among the frames. So it is learnt which native callers resume one. */
static bool is_resumed_by(struct python *python, uint64_t caller, struct python_setting setting,
			  const struct python_anchor *anchor)
{
	bool is_known[2];
	uint32_t step;

	for (size_t i = 0; i < COUNT_OF(is_known); i++) {
		setting.is_resumed = i;
		is_known[i] = python_paths_recall(&python->known_calls.paths, setting,
						  anchor->code->serial, anchor->frame,
						  anchor->code->frame_size, &step);
	}
	if (is_known[false] != is_known[true])
		python_note_entrance(&python->build->lessons, caller, is_known[true]);
	return python_resumes(&python->build->lessons, caller);
}

/* Adds the callers of an anchor within its call. Returns false if they are unknown. */
static bool add_callers(const struct runtime_process *process, struct python *python,
			struct runtime_stack *stack, struct python_setting setting,
			const struct python_call *call)
{
	const struct python_anchor *anchor = &call->anchor;

	if (!python_inlines_calls(&python->layout))
		return true;
	const uint64_t caller = caller_of(process, stack->walk, call->index);

	/* In 3.11 a generator is always resumed by a native call. */
	if (python->layout.version == 11 && !anchor->code->frame_size &&
	    anchor->frame - setting.top > 16 * KIB) {
		python_note_entrance(&python->build->lessons, caller, true);
		return true;
	}
	setting.is_resumed = is_resumed_by(python, caller, setting, anchor);
	if (!setting.is_resumed && anchor->frame == setting.top)
		return true;
	stack->is_recalled = true;
	return add_from_latest(process, python, anchor, setting.is_resumed) ||
	       add_recalled(process, python, setting, anchor) ||
	       add_lasting_callers(process, python, anchor, python->time) ||
	       (!anchor->code->frame_size && setting.is_resumed &&
		!map_number(&python->known_calls.numbers, anchor->code->serial));
}

/* Calls that were joined have no locals. They have lasted, or they could not have been joined. */
static bool add_joined_call(const struct runtime_process *process, struct python *python,
			    struct runtime_stack *stack, size_t *next)
{
	const python_frames *frames =
		python->thread && !stack->is_cut ? &python->thread->latest : NULL;

	if (!frames || *next >= frames->count)
		return false;
	for (++*next; *next < frames->count && !frames->items[*next].is_entry;)
		++*next;
	add_from_reading(process, python, frames, *next);
	return stack->is_recalled = true;
}

void python_resolve_calls(const struct runtime_process *process, struct python *python,
			  struct runtime_stack *stack)
{
	struct python_setting setting = { 0 };
	size_t next = 0;

	for (size_t i = python->calls.count; i-- > 0;) {
		struct python_call *call = &python->calls.items[i];
		const struct python_anchor *anchor = &call->anchor;
		bool is_whole = false;

		call->first = python->output.count;
		if (anchor->code) {
			if (!anchor->code->is_hidden)
				add(process, python,
				    python_code_frame(&python->codes, anchor->code,
						      anchor->offset));
			is_whole = add_callers(process, python, stack, setting, call);
			setting = python_setting_after(setting, anchor->code->serial, anchor->frame,
						       anchor->code->frame_size);
		} else if (!call->has_locals &&
			   (is_whole = add_joined_call(process, python, stack, &next))) {
			const struct python_frame *last = &python->thread->latest.items[next - 1];

			setting = python_setting_after(setting, last->code_serial, last->address,
						       last->size);
		}
		if (!is_whole)
			add(process, python,
			    runtime_frame(process,
					  (struct managed_frame){ .name = "[unread frames]" }));
		stack->lacks_frames |= !is_whole;
		call->count = python->output.count - call->first;
	}
}
