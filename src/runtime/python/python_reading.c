#include "runtime/python/python_reading.h"

#include "runtime/python/python_code.h"

enum {
	DEPTH_LIMIT = 1 << 15
};

static uint64_t current_frame(struct snapshot *memory, const struct python_layout *layout,
			      uint64_t thread)
{
	const uint64_t current =
		snapshot_word(memory, python_member(thread, layout->current_frame));

	return layout->version == 11 || layout->version == 12
		       ? snapshot_word(memory, python_member(current, layout->frame_of_cframe))
		       : current;
}

static uint32_t number_at(struct snapshot *memory, uint64_t address)
{
	return (uint32_t)(snapshot_word(memory, address & ~UINT64_C(7)) >> address % 8 * 8);
}

/* A frame of the interpreter's own gets no code. */
static struct heap_frame frame_at(struct snapshot *memory, const struct python_layout *layout,
				  uint64_t address)
{
	const uint64_t instruction = python_member(address, layout->frame_instruction);
	const uint8_t owner = snapshot_byte(memory, python_member(address, layout->frame_owner));

	if (layout->version >= 12 && owner >= PYTHON_OWNED_BY_INTERPRETER)
		return (struct heap_frame){ .address = address };
	/* The low bits of the reference are flags. */
	return (struct heap_frame){
		.address = address,
		.code_address = snapshot_word(memory, python_member(address, layout->frame_code)) &
				~UINT64_C(7),
		.instruction = python_inlines_calls(layout) ? snapshot_word(memory, instruction)
							    : number_at(memory, instruction),
		.is_entry = layout->version < 11 || (layout->version == 11 && owner),
	};
}

static uint64_t caller_of(struct snapshot *memory, const struct python_layout *layout,
			  uint64_t address)
{
	return snapshot_word(memory, python_member(address, layout->frame_caller));
}

static void collect(struct snapshot *memory, const struct python_layout *layout, uint64_t thread,
		    heap_frames *frames)
{
	uint64_t address = current_frame(memory, layout, thread);

	for (frames->count = 0; address && frames->count < DEPTH_LIMIT;
	     address = caller_of(memory, layout, address))
		if (!shortage_check(memory->process->shortage,
				    vector_push(frames, frame_at(memory, layout, address))))
			break;
	/* The outermost frame is an entry, unless a generator has yielded and lost its caller. */
	if (address ||
	    (frames->count && (layout->version >= 12 ? vector_last(frames)->code_address != 0
						     : !vector_last(frames)->is_entry)))
		frames->count = 0;
	heap_frames_reverse(frames);
}

/* How many of the frames are still there, and still in the calls that led to the next. */
static size_t count_lasting(struct snapshot *memory, const struct python_layout *layout,
			    uint64_t thread, const heap_frames *frames)
{
	const uint64_t current = current_frame(memory, layout, thread);

	for (size_t i = 0; i < frames->count; i++) {
		const struct heap_frame *then = &frames->items[i];
		const struct heap_frame now = frame_at(memory, layout, then->address);

		if (now.code_address != then->code_address || now.is_entry != then->is_entry ||
		    caller_of(memory, layout, then->address) != (i ? then[-1].address : 0))
			return i;
		if (now.instruction != then->instruction || then->address == current)
			return i + 1;
	}
	return frames->count;
}

static uint64_t offset_of(struct python *python, const struct heap_code *code,
			  const struct heap_frame *frame)
{
	const struct python_layout *layout = &python->layout;
	uint32_t offset;

	if (!python_inlines_calls(layout))
		return frame->instruction * (layout->version == 10 ? 2 : 1);
	if (!layout->is_free_threaded || !layout->code_copies ||
	    frame->instruction - code->bytecode < code->size)
		return frame->instruction - code->bytecode;
	if (heap_code_around(&python->heap.codes, frame->instruction + 2, &offset) == code)
		return offset - 1;
	return frame->instruction -
	       python_code_copy(python, code,
				number_at(&python->first,
					  python_member(frame->address, layout->frame_copy)));
}

void python_read_frames(struct heap *heap, struct heap_thread *thread, heap_frames *frames)
{
	struct python *python = (struct python *)heap;
	const struct python_layout *layout = &python->layout;
	bool is_entry = false;
	size_t kept = 0;

	snapshot_take(&python->first, heap->codes.process, &thread->pages);
	collect(&python->first, layout, thread->state, frames);
	snapshot_list_used(&python->first, &thread->pages);
	snapshot_take(&python->second, heap->codes.process, &thread->pages);
	frames->count = count_lasting(&python->second, layout, thread->state, frames);
	vector_for_each(at, frames) {
		struct heap_frame frame = *at;

		if (!frame.code_address && layout->version >= 12) {
			is_entry = true;
			continue;
		}
		struct heap_code *code = heap_code_at(&heap->codes, frame.code_address);

		if (!code)
			break;
		frame.is_entry |= is_entry;
		heap_code_describe(&heap->codes, code, offset_of(python, code, &frame), &frame);
		frames->items[kept++] = frame;
		is_entry = false;
	}
	frames->count = kept;
}
