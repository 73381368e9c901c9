#include "runtime/hotspot/hotspot.h"

#include "binary/exports.h"
#include "runtime/hotspot/hotspot_blobs.h"
#include "runtime/hotspot/hotspot_interpreter.h"
#include "runtime/hotspot/hotspot_methods.h"
#include "runtime/hotspot/hotspot_sites.h"
#include "runtime/hotspot/hotspot_steps.h"

#define CACHE_LIMIT (64 * MIB)

static bool is_in(struct image *image)
{
	struct exported found;

	return exports_find(image, "gHotSpotVMStructs", &found);
}

enum attachment hotspot_attach(struct runtime_process *process, const uint64_t tables[3])
{
	struct hotspot_jvm *jvm = process->state = calloc(1, sizeof(*jvm));

	if (!shortage_check(process->shortage, jvm))
		return ATTACH_LATER;
	jvm->process = process;
	const enum attachment attachment = hotspot_layout_read(process, tables, &jvm->layout);

	if (attachment != ATTACHED)
		return attachment;
	jvm->call_return = hotspot_word(process, jvm->layout.call_return_at);
	return hotspot_heaps_read(jvm) && hotspot_interpreter_read(jvm) ? ATTACHED : ATTACH_LATER;
}

static uint64_t exported_word(const struct runtime_process *process, const char *name)
{
	return hotspot_word(process, runtime_export(process, name));
}

static enum attachment attach(struct runtime_process *process)
{
	const uint64_t tables[] = { exported_word(process, "gHotSpotVMStructs"),
				    exported_word(process, "gHotSpotVMTypes"),
				    exported_word(process, "gHotSpotVMIntConstants") };

	if (process->architecture != &architecture_x86_64)
		return runtime_refuse(process, "Java's frames are read only on x86-64");
	return hotspot_attach(process, tables);
}

static void forget(struct hotspot_jvm *jvm)
{
	hotspot_sites_forget(jvm);
	hotspot_blobs_forget(jvm);
	hotspot_methods_forget(jvm);
	jvm->cached_size = 0;
}

static void detach(struct runtime_process *process)
{
	struct hotspot_jvm *jvm = process->state;

	forget(jvm);
	joined_callers_release(&jvm->callers);
	vector_release(&jvm->codelets);
	free(jvm);
}

static struct hotspot_jvm *jvm_for(const struct runtime_process *process, const struct walk *walk)
{
	struct hotspot_jvm *jvm = process->state;

	if (jvm->cached_size > CACHE_LIMIT)
		forget(jvm);
	jvm->time = walk->time;
	return jvm;
}

static bool step(struct runtime_process *process, const struct walk *walk, struct frame *frame)
{
	return hotspot_step(jvm_for(process, walk), walk, frame);
}

/* A frame that has been left, or is not yet built, is no method's. Returns what it is. */
static uint64_t describe_interpreted(struct hotspot_jvm *jvm, struct runtime_stack *stack,
				     uint32_t index, const struct window *window,
				     const struct frame *frame, uint64_t callee)
{
	const uint64_t live = frame->is_exact ? stack->walk->first.values[HOTSPOT_R13] : 0;
	const uint64_t managed =
		hotspot_phase_of(jvm, frame) == PHASE_RUNNING
			? hotspot_interpreted_frame(jvm, window, frame->fp, live)
			: runtime_frame(jvm->process,
					(struct managed_frame){ .name = "Interpreter" });

	if (managed &&
	    (window != &stack->walk->outer ||
	     joined_callers_confirm(&jvm->callers, jvm->process, frame->sp, callee, managed)))
		runtime_replace(stack, index, &managed, 1);
	else
		stack->lacks_frames = true;
	return managed;
}

static void describe_compiled(struct hotspot_jvm *jvm, struct runtime_stack *stack, uint32_t index,
			      const struct window *window, const struct frame *frame)
{
	const struct hotspot_site *site = hotspot_site_at(jvm, frame->address, frame->is_exact);
	uint64_t pc;

	if (site && site->is_deoptimised) {
		const uint64_t blob = site->blob;

		site = window_load(window, frame->sp + site->original_pc, &pc)
			       ? hotspot_site_at(jvm, pc - 1, false)
			       : NULL;
		site = site && site->blob == blob ? site : NULL;
	}
	if (site)
		runtime_replace(stack, index, site->frames, site->count);
	else
		stack->lacks_frames = true;
}

static void describe(struct runtime_process *process, struct runtime_stack *stack)
{
	const struct walk *walk = stack->walk;
	struct hotspot_jvm *jvm = jvm_for(process, walk);
	uint64_t callee = 0;

	joined_callers_begin(&jvm->callers, walk);
	for (uint32_t i = 0; i < walk->count; i++) {
		if (!hotspot_heap_of(jvm, walk->addresses[i]))
			continue;
		/* The last frame that was walked lies partly outside the sample's window. */
		const struct window *window =
			i + 1 >= stack->walked && walk->outer.size ? &walk->outer : &walk->window;
		struct frame frame = { .address = walk->addresses[i], .is_exact = !i };

		if (i < stack->walked || walk->outer.size) {
			frame.sp = walk->stack_pointers[i];
			frame.fp = walk->frame_pointers[i];
		}
		if (hotspot_is_interpreted(jvm, frame.address)) {
			callee = describe_interpreted(jvm, stack, i, window, &frame, callee);
		} else {
			describe_compiled(jvm, stack, i, window, &frame);
			callee = frame.address;
		}
	}
}

const struct runtime_type hotspot_runtime = {
	.language = "java",
	.patience = 5 * MILLISECOND,
	.is_in = is_in,
	.attach = attach,
	.detach = detach,
	.step = step,
	.describe = describe,
};
