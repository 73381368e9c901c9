#include "runtime/v8/v8_step.h"

#include "base/cursor.h"

#define ENTER "\x55\x48\x89\xe5" /* push %rbp; mov %rsp, %rbp */

enum {
	/* In bytes of code. */
	PROLOGUE_REACH = 160,
	EPILOGUE_REACH = 40,
	MAKER_REACH = 64,
	INTERPRETER_SIZE = 1024, /* of its entry, which calls the handlers */

	/* In bytes of stack. */
	SMALL_FRAME = 64,
	FRAME_LIMIT = 1 << 20,

	MARKER_LIMIT = 128,
	GENERAL_REGISTERS = 16
};

static bool return_from(const struct walk *walk, struct frame *frame, uint64_t slot, uint64_t fp)
{
	uint64_t address;

	if (!window_load(&walk->window, slot, &address) || !address)
		return false;
	*frame = (struct frame){ .address = address - 1, .sp = slot + V8_WORD, .fp = fp };
	return true;
}

static bool follow_record(const struct walk *walk, struct frame *frame)
{
	uint64_t fp;

	return frame->fp - frame->sp < FRAME_LIMIT && window_load(&walk->window, frame->fp, &fp) &&
	       return_from(walk, frame, frame->fp + V8_WORD, fp);
}

static struct v8_code *generated_at(struct v8_cache *cache, const struct walk *walk,
				    uint64_t address, uint64_t closure)
{
	const struct mapping *mapping = address_space_find(walk->space, address, walk->time);

	return mapping && mapping->binary->pid
		       ? v8_cache_machine_code(cache, address, mapping->start,
					       (struct v8_sighting){ walk->time, closure })
		       : NULL;
}

/* The only call there is that of the frame maker. */
static bool is_in_baseline_prologue(const struct v8_code *code, uint64_t address)
{
	if (!code || code->kind != V8_BASELINE)
		return false;
	struct cursor lengths = cursor_over(code->positions.bytes, code->positions.size);

	return address - code->start < cursor_uleb(&lengths);
}

static bool is_in_optimised_body(const struct v8_code *code, size_t offset)
{
	const unsigned char *bytes = code->operations.bytes;
	const unsigned char *enter =
		memmem(bytes, MIN(code->size, PROLOGUE_REACH), ENTER, strlen(ENTER));
	const size_t reach = MIN(offset, EPILOGUE_REACH);

	/* The ways out begin with mov %rbp, %rsp; pop %rbp, which has two encodings. */
	return (!enter || bytes + offset >= enter + strlen(ENTER)) &&
	       !memmem(bytes + offset - reach, reach, "\x48\x8b\xe5\x5d", 4) &&
	       !memmem(bytes + offset - reach, reach, "\x48\x89\xec\x5d", 4);
}

static bool step_in_generated(struct v8_cache *cache, const struct walk *walk, struct frame *frame)
{
	uint64_t closure = 0;

	window_load(&walk->window, frame->fp + (uint64_t)V8_FRAME_FUNCTION, &closure);
	const struct v8_code *code = generated_at(cache, walk, frame->address, closure);

	if (!code || code->kind >= V8_PATTERN)
		return false;
	if (!is_in_baseline_prologue(code, frame->address))
		return (!frame->is_exact || code->kind == V8_BASELINE ||
			is_in_optimised_body(code, frame->address - code->start)) &&
		       follow_record(walk, frame);
	/* A return address lies on top until the frame is made. */
	uint64_t top = 0;

	window_load(&walk->window, frame->sp, &top);
	if (!address_space_find(walk->space, top, walk->time))
		return follow_record(walk, frame);
	return return_from(walk, frame, frame->sp, frame->fp);
}

/* The frame maker pops its return address into a register, enters a frame, and pushes it again. */
static bool step_in_frame_maker(struct v8_cache *cache, const struct walk *walk,
				struct frame *frame)
{
	const uint64_t closure = walk->first.values[V8_CLOSURE_REGISTER];
	unsigned char bytes[MAKER_REACH + sizeof(ENTER)];
	uint64_t top;

	if (window_load(&walk->window, frame->sp, &top) &&
	    is_in_baseline_prologue(generated_at(cache, walk, top - 1, closure), top - 1))
		return return_from(walk, frame, frame->sp, frame->fp);
	if (frame->address != walk->first.pc ||
	    !v8_read(&cache->heap, frame->address - MAKER_REACH, bytes, sizeof(bytes)))
		return false;
	const unsigned char *enter = memmem(bytes + 2, sizeof(bytes) - 3, ENTER, strlen(ENTER));

	/* pop %r8 to pop %r15 */
	if (!enter || enter[-2] != 0x41 || enter[-1] >> 3 != 0x58 >> 3)
		return false;
	const uint64_t caller = walk->first.values[8 + (enter[-1] & 7)] - 1;

	if (!is_in_baseline_prologue(generated_at(cache, walk, caller, closure), caller))
		return false;
	*frame = (struct frame){ .address = caller,
				 .sp = frame->sp + (enter + 1 == bytes + MAKER_REACH ? V8_WORD : 0),
				 .fp = frame->fp };
	return true;
}

static bool looks_interpreted(const struct walk *walk, uint64_t fp)
{
	uint64_t bytecode, offset;

	return window_load(&walk->window, fp + (uint64_t)V8_FRAME_BYTECODE, &bytecode) &&
	       window_load(&walk->window, fp + (uint64_t)V8_FRAME_OFFSET, &offset) &&
	       v8_is_pointer(bytecode) && offset && v8_is_integer(offset);
}

/* A handler that makes a call pops its return address, pushes arguments, and pushes it again. */
static bool step_in_handler(const struct v8_cache *cache, const struct walk *walk,
			    struct frame *frame)
{
	uint64_t word;

	if (!window_load(&walk->window, frame->fp + (uint64_t)V8_FRAME_CONTEXT, &word) ||
	    !v8_is_pointer(word) || !looks_interpreted(walk, frame->fp))
		return false;
	for (uint64_t at = frame->sp; at < frame->fp && window_load(&walk->window, at, &word);
	     at += V8_WORD)
		if (address_space_find(walk->space, word, walk->time))
			return map_number(&cache->returns, word - 1) &&
			       return_from(walk, frame, at, frame->fp);
	for (size_t i = 0; frame->address == walk->first.pc && i < GENERAL_REGISTERS; i++) {
		const uint64_t caller = walk->first.values[i] - 1;

		if (map_number(&cache->returns, caller) &&
		    MAX(caller, frame->address) - MIN(caller, frame->address) > INTERPRETER_SIZE) {
			*frame = (struct frame){ .address = caller,
						 .sp = frame->sp,
						 .fp = frame->fp };
			return true;
		}
	}
	return false;
}

/* A builtin's own frame has a small even number in place of a context. */
static bool step_in_builtin(struct v8_cache *cache, const struct walk *walk, struct frame *frame)
{
	uint64_t marker, word;

	if (frame->is_exact)
		return step_in_handler(cache, walk, frame) ||
		       step_in_frame_maker(cache, walk, frame);
	if (frame->fp - frame->sp > SMALL_FRAME || frame->fp == frame->sp ||
	    !window_load(&walk->window, frame->fp + (uint64_t)V8_FRAME_CONTEXT, &marker) ||
	    marker % 2 || marker > MARKER_LIMIT)
		return false;
	for (uint64_t at = frame->sp; at < frame->fp && window_load(&walk->window, at, &word);
	     at += V8_WORD)
		if (address_space_find(walk->space, word, walk->time))
			return false;
	return follow_record(walk, frame);
}

bool v8_step(struct v8_cache *cache, const struct walk *walk, struct frame *frame)
{
	const struct mapping *mapping = address_space_find(walk->space, frame->address, walk->time);

	if (mapping && mapping->binary->pid)
		return step_in_generated(cache, walk, frame);
	return mapping && mapping->binary->runtimes && step_in_builtin(cache, walk, frame);
}
