#include "runtime/heap/heap.h"

#include "runtime/heap/heap_callers.h"
#include "runtime/heap/heap_variables.h"

/* Between readings of a thread: a least time, and more for each of its frames. */
#define READING_INTERVAL (100 * MICROSECOND)
#define INTERVAL_A_FRAME MICROSECOND
/* A recorder that is so far behind first catches up. */
#define LATE (2 * MILLISECOND)

enum {
	/* In bytes: by then the interpreter has set its variables. */
	PROLOGUE_SIZE = 64,
	THREAD_LIMIT = 4096,
	/* After a caller was not found, so many looks follow, a few with each reading. */
	OWED_LOOKS = 64,
	LOOKS_AT_MOST = 16
};

static bool is_call(const struct heap *heap, const struct walk *walk, uint32_t index)
{
	const struct heap_loop *loop = &heap->build->loop;
	const uint64_t address = walk->addresses[index] - heap->codes.process->bias;

	return heap_loop_holds(loop, address) &&
	       (index || address - loop->parts->start >= PROLOGUE_SIZE);
}

static bool is_compiled(const struct heap *heap, const struct walk *walk, uint32_t index)
{
	const struct mapping *mapping =
		heap->type->is_compiled && index + 1 < walk->count
			? address_space_find(walk->space, walk->addresses[index], walk->time)
			: NULL;

	return mapping && mapping->binary->kind == BINARY_ANONYMOUS &&
	       heap->type->is_compiled(heap, walk->stack_pointers[index + 1] -
						     walk->stack_pointers[index]);
}

void heap_find_calls(struct heap *heap, const struct walk *walk)
{
	heap_codes_trim(&heap->codes);
	heap->calls.count = heap->output.count = 0;
	for (uint32_t i = 0; i < walk->count; i++) {
		const struct heap_call call = { i, .is_compiled = is_compiled(heap, walk, i) };

		if (call.is_compiled || is_call(heap, walk, i))
			shortage_check(heap->codes.process->shortage,
				       vector_push(&heap->calls, call));
	}
}

static void forget_threads(struct heap *heap)
{
	map_for_each(slot, &heap->threads) {
		struct heap_thread *thread = slot->pointer;

		vector_release(&thread->pages);
		vector_release(&thread->latest);
		vector_release(&thread->earlier);
		free(thread);
	}
	map_release(&heap->threads);
}

static struct heap_thread *thread_with(struct heap *heap, uint64_t state)
{
	struct heap_thread *known = map_pointer(&heap->threads, state);

	if (known || !state)
		return known;
	if (heap->threads.count == THREAD_LIMIT)
		forget_threads(heap);
	AUTO_FREE struct heap_thread *thread = calloc(1, sizeof(*thread));

	if (!shortage_check(heap->codes.process->shortage,
			    thread && map_set_pointer(&heap->threads, state, thread)))
		return NULL;
	thread->state = state;
	return take(thread);
}

static void observe(struct heap *heap, const heap_frames *frames)
{
	shortage_check(heap->codes.process->shortage,
		       heap_paths_observe(&heap->paths, heap_trail_of(heap), frames, NULL, NULL));
}

static void count_ages(struct heap_thread *thread)
{
	const struct heap_frame *earlier = thread->earlier.items;
	bool is_same = true;

	for (size_t i = 0; i < thread->latest.count; i++) {
		struct heap_frame *frame = &thread->latest.items[i];

		is_same = is_same && i < thread->earlier.count &&
			  earlier[i].address == frame->address &&
			  earlier[i].code_serial == frame->code_serial;
		frame->age = is_same ? MIN(earlier[i].age + 1, INT32_MAX) : 1;
		frame->since = is_same ? earlier[i].since : thread->latest_at;
	}
}

static void read_thread(struct heap *heap, const struct walk *walk)
{
	struct heap_thread *thread = heap->thread;
	const uint64_t now = heap->codes.process->now;
	const heap_frames spare = thread->earlier;
	unsigned looks = MIN(heap->owed, LOOKS_AT_MOST);

	if (now - thread->latest_at < READING_INTERVAL + INTERVAL_A_FRAME * thread->latest.count ||
	    (thread->latest_at > walk->time && now - walk->time > LATE))
		return;
	thread->earlier = thread->latest;
	thread->latest = spare;
	thread->latest_at = now;
	heap->type->read(heap, thread, &thread->latest);
	count_ages(thread);
	if (heap->calls_natively)
		return;
	heap->owed -= looks;
	if (heap->type->observe) {
		heap->type->observe(heap, walk, looks);
		return;
	}
	observe(heap, &thread->latest);
	for (looks /= 2; looks--; observe(heap, &heap->spare))
		heap->type->read(heap, thread, &heap->spare);
}

/* Values that are not certain count only if that function has been seen to have that frame. */
static struct heap_anchor anchor_at(struct heap *heap, const uint64_t *values, bool is_certain)
{
	const uint64_t instruction = values[HEAP_INSTRUCTION] + heap->keeps_this_instruction;
	const uint64_t frame = values[HEAP_FRAME];
	struct heap_anchor anchor = { .frame = heap->has_even_frames ? -frame : frame };

	if (!(anchor.code = heap_code_around(&heap->codes, instruction, &anchor.offset)) &&
	    is_certain) {
		heap->type->code.search(&heap->codes, instruction, frame);
		anchor.code = heap_code_around(&heap->codes, instruction, &anchor.offset);
	}
	if (anchor.code && !is_certain &&
	    !heap_paths_place(&heap->paths, anchor.code->serial, anchor.frame))
		anchor.code = NULL;
	return anchor;
}

static void find_anchor(struct heap *heap, const struct locals *locals, struct heap_call *call)
{
	uint64_t values[HEAP_VARIABLE_COUNT] = { 0 };
	const bool is_certain =
		!heap->calls_natively &&
		heap_read_variables(heap->codes.process, &heap->build->loop, locals, values);

	if (!heap->thread &&
	    (heap->thread =
		     thread_with(heap, heap->type->find_thread(heap, locals, values[HEAP_FRAME]))))
		read_thread(heap, locals->stack->walk);
	call->anchor = heap->calls_natively ? heap->type->find_anchor(heap, locals, call)
					    : anchor_at(heap, values, is_certain);
	/* Until it sets them, a call's registers are those of the call before. */
	if (call != heap->calls.items && call->anchor.frame &&
	    call[-1].anchor.frame == call->anchor.frame)
		call[-1].is_idle = true;
}

static void find_anchors(struct heap *heap, const struct runtime_stack *stack)
{
	struct locals locals;

	heap->thread = NULL;
	locals_begin(&locals, stack);
	vector_for_each(call, &heap->calls) {
		if (!(call->has_locals = locals_move_to(&locals, call->index)))
			break;
		if (!call->is_compiled)
			find_anchor(heap, &locals, call);
		heap_restore_variables(&heap->build->loop, &locals);
	}
}

void heap_describe_calls(struct heap *heap, struct runtime_stack *stack)
{
	find_anchors(heap, stack);
	if (!heap_resolve_calls(heap, stack)) {
		stack->lacks_frames = true;
		heap->owed = OWED_LOOKS;
	}
	vector_for_each(call, &heap->calls) {
		if (call->count)
			runtime_replace(stack, call->index, heap->output.items + call->first,
					call->count);
		if (call->count && call->hides_caller)
			runtime_replace(stack, call->index + 1, NULL, 0);
	}
}

void heap_describe(struct runtime_process *process, struct runtime_stack *stack)
{
	heap_find_calls(process->state, stack->walk);
	heap_describe_calls(process->state, stack);
}

void heap_release(struct heap *heap)
{
	heap_codes_release(&heap->codes);
	forget_threads(heap);
	heap_paths_release(&heap->paths);
	vector_release(&heap->spare);
	vector_release(&heap->calls);
	vector_release(&heap->output);
}
