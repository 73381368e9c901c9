#include "runtime/ruby/ruby_frames.h"

enum {
	DEPTH_LIMIT = 1 << 15,
	/* In the flags that an environment begins with. */
	ENDS_NATIVE_CALL = 0x20
};

/* How an execution context begins. Frames grow down from the end of its stack. */
struct context {
	uint64_t stack, words, frame;
};

static bool owns(const struct runtime_process *process, uint64_t address, uint64_t frame)
{
	struct context context;

	return address % 8 == 0 && runtime_read(process, address, &context, sizeof(context)) &&
	       context.words < UINT32_MAX && (frame - context.stack) / 8 < context.words &&
	       (context.frame - context.stack) / 8 < context.words;
}

uint64_t ruby_find_thread(struct heap *heap, const struct locals *locals, uint64_t frame)
{
	for (int is_known = true; frame && is_known >= false; is_known--)
		for (size_t i = 0; i < locals->count; i++)
			if (!!map_pointer(&heap->threads, locals->words[i]) == is_known &&
			    locals->words[i] > MIB &&
			    owns(heap->codes.process, locals->words[i], frame))
				return locals->words[i];
	return 0;
}

/* Returns false where the frames can be trusted no further. A method in C has no instruction. */
static bool add_frame(struct ruby *ruby, uint64_t address, bool *is_in_c, heap_frames *frames)
{
	struct heap_look *look = &ruby->look;
	struct heap_codes *codes = &ruby->heap.codes;
	struct heap_frame frame = { -address, .is_entry = *is_in_c };

	frame.instruction = heap_look_word(look, address + RUBY_FRAME_INSTRUCTION);
	if (!(*is_in_c = !frame.instruction)) {
		struct heap_code *code =
			heap_code_at(codes, heap_look_word(look, address + RUBY_FRAME_CODE));

		if (!code || frame.instruction - code->bytecode > code->size)
			return false;
		heap_code_describe(codes, code, frame.instruction - code->bytecode - 1, &frame);
		if (!frame.is_entry)
			frame.is_entry =
				heap_look_word(
					look,
					heap_look_word(look, address + RUBY_FRAME_ENVIRONMENT)) &
				ENDS_NATIVE_CALL;
		if (!shortage_check(codes->process->shortage, vector_push(frames, frame)))
			return false;
	}
	return heap_look_is_steady(look, address + RUBY_FRAME_CODE);
}

void ruby_read_frames(struct heap *heap, struct heap_thread *thread, heap_frames *frames)
{
	struct ruby *ruby = (struct ruby *)heap;
	const uint64_t size = ruby->layout->frame_size;
	struct context context;
	bool is_in_c = true;

	frames->count = 0;
	if (!runtime_read(heap->codes.process, thread->state, &context, sizeof(context)))
		return;
	heap_look_take(&ruby->look, heap->codes.process,
		       thread->state + offsetof(struct context, frame), &thread->pages);
	const uint64_t innermost = ruby->look.innermost;
	const uint64_t depth = (context.stack + 8 * context.words - innermost) / size;

	/* The outermost is a dummy. */
	for (uint64_t i = depth - 1; innermost && depth - 1 < DEPTH_LIMIT && i-- > 0;)
		if (!add_frame(ruby, innermost + i * size, &is_in_c, frames))
			break;
	snapshot_list_used(&ruby->look.outer, &thread->pages);
}
