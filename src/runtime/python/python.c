#include "runtime/python/python.h"

#include "runtime/heap/heap.h"
#include "runtime/python/python_anchors.h"
#include "runtime/python/python_code.h"
#include "runtime/python/python_gil.h"
#include "runtime/python/python_glimpses.h"
#include "runtime/python/python_reading.h"
#include "runtime/python/python_threads.h"

#define LOOP "_PyEval_EvalFrameDefault"

const struct heap_type python_heap = {
	{ python_code_read_header, python_code_fill, python_code_line_at, python_code_search },
	.find_thread = python_find_thread,
	.read = python_read_frames,
	.observe = python_observe,
	.find_anchor = python_find_anchor,
	.is_at_call = python_is_at_call,
};

static bool is_in(struct image *image)
{
	struct exported found;

	return exports_find(image, LOOP, &found) || image_section(image, ".PyRuntime");
}

static bool find_loop(const struct runtime_process *process, const struct python_layout *layout,
		      struct heap_loop *loop)
{
	struct exported function;

	return exports_find(process->image, LOOP, &function) &&
	       heap_loop_find(process, function.address, function.size, loop) &&
	       (!python_inlines_calls(layout) ||
		heap_loop_find_variables(process, layout->frame_instruction, loop));
}

static enum attachment attach(struct runtime_process *process)
{
	struct heap_build *build = runtime_shared(process, sizeof(struct python_build));
	struct python *python = process->state = calloc(1, sizeof(*python));

	if (!shortage_check(process->shortage, python) || !build)
		return ATTACH_LATER;
	if (process->architecture != &architecture_x86_64)
		return runtime_refuse(process, "Python's frames are read only on x86-64");
	if (!exports_find(process->image, "_PyRuntime", &python->runtime))
		return runtime_refuse(
			process, "it does not export Python's functions; link it with -rdynamic");
	if (python_layout_find(process, &python->layout) != ATTACHED)
		return ATTACH_NEVER;
	if (!build->is_ready &&
	    !(build->is_ready = find_loop(process, &python->layout, &build->loop)))
		return runtime_refuse(process, "its interpreter is no loop, as after configuring "
					       "with --with-tail-call-interp");
	python->runtime.address += process->bias;
	python->code_type = runtime_export(process, "PyCode_Type");
	python->heap = (struct heap){ &python_heap,
				      build,
				      { process, .type = &python_heap.code },
				      .calls_natively = !python_inlines_calls(&python->layout),
				      .resumes_natively = python->layout.version == 11 };
	return ATTACHED;
}

static void detach(struct runtime_process *process)
{
	struct python *python = process->state;

	heap_release(&python->heap);
	map_release(&python->states);
	snapshot_release(&python->first);
	snapshot_release(&python->second);
	free(python);
}

/* With -X perf, Python calls its interpreter through generated code that is named as the frame. */
static void hide_trampolines(const struct heap *heap, const struct walk *walk)
{
	vector_for_each(call, &heap->calls) {
		const struct mapping *mapping =
			call->index + 1 < walk->count
				? address_space_find(walk->space, walk->addresses[call->index + 1],
						     walk->time)
				: NULL;

		call->hides_caller = mapping && mapping->binary->pid;
	}
}

static void describe(struct runtime_process *process, struct runtime_stack *stack)
{
	struct python *python = process->state;
	const uint32_t waiter = python_find_wait_for_gil(process, python, stack->walk);

	heap_find_calls(&python->heap, stack->walk);
	hide_trampolines(&python->heap, stack->walk);
	if (waiter && (!python->heap.calls.count || waiter <= python->heap.calls.items->index)) {
		const uint64_t both[] = {
			stack->walk->addresses[waiter - 1],
			runtime_frame(process,
				      (struct managed_frame){ .name = "[waiting for the GIL]" })
		};

		runtime_replace(stack, waiter - 1, both, COUNT_OF(both));
	}
	heap_describe_calls(&python->heap, stack);
}

const struct runtime_type python_runtime = {
	.language = "python",
	.is_in = is_in,
	.attach = attach,
	.detach = detach,
	.describe = describe,
};
