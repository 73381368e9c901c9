#include "runtime/php/php_frames.h"

#include "runtime/php/php_code.h"

enum {
	DEPTH_LIMIT = 1 << 15,
	/* Among a frame's flags. */
	ENDS_NATIVE_CALL = 1 << 17
};

uint64_t php_find_thread(struct heap *heap, const struct locals *locals, uint64_t frame)
{
	(void)locals;
	(void)frame;
	return ((struct php *)heap)->globals;
}

/* A frame's instruction is stale until it has made a call, and in a function in C. */
static enum php_function_kind add_frame(struct php *php, uint64_t address, heap_frames *frames)
{
	struct heap_codes *codes = &php->heap.codes;
	const uint64_t function = heap_look_word(&php->look, address + PHP_FRAME_FUNCTION);
	struct heap_frame frame = {
		address, .instruction = heap_look_word(&php->look, address + PHP_FRAME_INSTRUCTION),
		.is_entry = heap_look_word(&php->look, address + PHP_FRAME_FLAGS) & ENDS_NATIVE_CALL
	};
	uint32_t offset;
	struct heap_code *code = heap_code_around(codes, frame.instruction + 1, &offset);
	const enum php_function_kind kind = !function ? PHP_IN_C
					    : code && code->owner == function
						    ? PHP_IN_PHP
						    : php_read_function(php, function, &code);

	if (kind != PHP_IN_PHP)
		return kind;
	heap_code_describe(codes, code, frame.instruction - code->bytecode, &frame);
	if (frames->count && frame.offset == HEAP_NO_OFFSET)
		return PHP_UNREADABLE;
	return shortage_check(codes->process->shortage, vector_push(frames, frame))
		       ? kind
		       : PHP_UNREADABLE;
}

void php_read_frames(struct heap *heap, struct heap_thread *thread, heap_frames *frames)
{
	struct php *php = (struct php *)heap;
	struct heap_look *look = &php->look;
	int left = DEPTH_LIMIT;

	frames->count = 0;
	heap_look_take(look, heap->codes.process, thread->state + php->layout->current_frame,
		       &thread->pages);
	for (uint64_t address = look->innermost; address && left--;
	     address = heap_look_word(look, address + PHP_FRAME_CALLER)) {
		if (!heap_look_is_steady(look, address + PHP_FRAME_FUNCTION))
			frames->count = 0;
		const enum php_function_kind kind = add_frame(php, address, frames);

		if (kind == PHP_FIBER_BASE)
			break;
		if (kind == PHP_UNREADABLE)
			frames->count = 0;
	}
	snapshot_list_used(&look->outer, &thread->pages);
	/* The frame of a call that has yet to be made leads to no entry. */
	if (left < 0 || (frames->count && !vector_last(frames)->is_entry))
		frames->count = 0;
	heap_frames_reverse(frames);
}
