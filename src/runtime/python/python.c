#include "runtime/python/python.h"

#include "runtime/python/python_callers.h"
#include "runtime/python/python_gil.h"

#define READING_INTERVAL (100 * MICROSECOND)

enum {
	/* In bytes: by then the interpreter has set its variables. */
	PROLOGUE_SIZE = 256
};

static bool is_in(struct image *image)
{
	struct exported found;

	return exports_find(image, PYTHON_INTERPRETER, &found) ||
	       image_section(image, ".PyRuntime");
}

static enum attachment attach(struct runtime_process *process)
{
	struct python *python = process->state = calloc(1, sizeof(*python));

	if (!shortage_check(process->shortage, python) ||
	    !(python->build = runtime_shared(process, sizeof(struct python_build))))
		return ATTACH_LATER;
	if (process->architecture != &architecture_x86_64)
		return runtime_refuse(process, "Python's frames are read only on x86-64");
	if (!exports_find(process->image, "_PyRuntime", &python->runtime))
		return runtime_refuse(
			process, "it does not export Python's functions; link it with -rdynamic");
	if (python_layout_find(process, &python->layout) != ATTACHED)
		return ATTACH_NEVER;
	if (!python->build->is_ready &&
	    !python_interpreter_find(process, &python->build->interpreter))
		return runtime_refuse(process, "its Python was built with --with-tail-call-interp");
	python->build->is_ready = true;
	python->runtime.address += process->bias;
	python->codes = (struct python_codes){ process, &python->layout,
					       .type = runtime_export(process, "PyCode_Type") };
	return ATTACHED;
}

static void detach(struct runtime_process *process)
{
	struct python *python = process->state;

	python_codes_release(&python->codes);
	python_threads_release(&python->threads);
	python_calls_release(&python->known_calls);
	python_reader_release(&python->reader);
	vector_release(&python->calls);
	vector_release(&python->output);
	free(python);
}

static bool find_calls(const struct runtime_process *process, struct python *python,
		       const struct walk *walk)
{
	const struct python_interpreter *interpreter = &python->build->interpreter;

	python->calls.count = python->output.count = 0;
	for (uint32_t i = 0; i < walk->count; i++) {
		const uint64_t address = walk->addresses[i] - process->bias;

		if (python_interpreter_holds(interpreter, address) &&
		    (i || address - interpreter->parts->start >= PROLOGUE_SIZE) &&
		    !shortage_check(
			    process->shortage,
			    vector_push(&python->calls, (struct python_call){ .index = i })))
			return false;
	}
	return python->calls.count;
}

static void read_thread(const struct runtime_process *process, struct python *python,
			const struct walk *walk)
{
	struct python_thread *thread = python->thread;
	const python_frames spare = thread->earlier;

	if (process->now - thread->latest_at < READING_INTERVAL)
		return;
	thread->earlier = thread->latest;
	thread->earlier_at = thread->latest_at;
	thread->latest = spare;
	thread->latest_at = process->now;
	python_read_frames(&python->reader, &python->codes, thread->state, &thread->pages,
			   &thread->latest);
	if (!python_inlines_calls(&python->layout))
		return;
	python_calls_observe(&python->known_calls, &python->codes, thread->state, &thread->latest,
			     walk->window.start - MIB);
}

/* The frames of a reading's native call, counted from the outermost: from `*first` to the result.
 */
static size_t frames_of_call(const python_frames *frames, size_t number, size_t *first)
{
	size_t end = 0;

	for (size_t seen = 0;
	     end < frames->count && (seen += frames->items[end].is_entry) <= number + 1; end++)
		*first = frames->items[end].is_entry && seen == number + 1 ? end : *first;
	return end;
}

static void find_anchors(const struct runtime_process *process, struct python *python,
			 const struct runtime_stack *stack)
{
	struct python_lessons *lessons = &python->build->lessons;
	struct locals locals;

	python->thread = NULL;
	locals_begin(&locals, stack);
	vector_for_each(call, &python->calls) {
		if (!(call->has_locals = locals_move_to(&locals, call->index)))
			break;
		if (!python->thread &&
		    (python->thread = python_thread_of(&python->threads, &python->codes,
						       python->runtime.address, &locals)))
			read_thread(process, python, stack->walk);
		const uint64_t site =
			call->index ? stack->walk->addresses[call->index] - process->bias : 0;
		const size_t number = (size_t)(vector_last(&python->calls) - call);
		size_t first = SIZE_MAX;

		if (python->thread && !stack->is_cut) {
			const size_t end = frames_of_call(&python->thread->latest, number, &first);

			if (first != SIZE_MAX)
				python_learn(lessons, &python->codes, &locals, site,
					     &python->thread->latest.items[end - 1]);
		}
		call->anchor = python_find_anchor(lessons, &python->codes, &locals, site,
						  &python->known_calls.paths);
	}
}

static void describe(struct runtime_process *process, struct runtime_stack *stack)
{
	struct python *python = process->state;

	python->time = stack->walk->time;
	python_codes_trim(&python->codes);
	const bool has_calls = find_calls(process, python, stack->walk);
	const uint32_t waiter = python_find_wait_for_gil(process, python, stack->walk);

	if (waiter && (!has_calls || waiter <= python->calls.items->index)) {
		const uint64_t both[] = {
			stack->walk->addresses[waiter - 1],
			runtime_frame(process,
				      (struct managed_frame){ .name = "[waiting for the GIL]" })
		};

		runtime_replace(stack, waiter - 1, both, COUNT_OF(both));
	}
	if (!has_calls)
		return;
	find_anchors(process, python, stack);
	python_resolve_calls(process, python, stack);
	vector_for_each(call, &python->calls)
		if (call->count)
			runtime_replace(stack, call->index, python->output.items + call->first,
					call->count);
}

const struct runtime_type python_runtime = {
	.language = "python",
	.is_in = is_in,
	.attach = attach,
	.detach = detach,
	.describe = describe,
};
