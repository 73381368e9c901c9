#include "runtime/hotspot/hotspot_interpreter.h"

#include "runtime/hotspot/hotspot_methods.h"
#include "runtime/hotspot/hotspot_x86.h"

enum {
	SIZE_LIMIT = 4 << 20,
	CODELET_LIMIT = 1024,
	/* From the pop of the return address to the end of the jump there. */
	EXIT_SIZE = 8
};

bool hotspot_interpreter_read(struct hotspot_jvm *jvm)
{
	const struct runtime_process *process = jvm->process;
	const struct hotspot_layout *layout = &jvm->layout;
	const uint64_t queue = hotspot_word(process, layout->interpreter_at);
	const uint64_t start = hotspot_word(process, queue + layout->queue_buffer);
	const size_t size = hotspot_u32(process, queue + layout->queue_end);
	const size_t header_size = MAX(layout->codelet_size, layout->codelet_name) + 8;
	char name[32] = "";

	if (!size || size > SIZE_LIMIT)
		return false;
	AUTO_FREE unsigned char *code = malloc(size);

	if (!shortage_check(process->shortage, code) || !hotspot_read(process, start, code, size))
		return false;
	for (size_t at = 0, length; size - at >= header_size; at += length) {
		struct hotspot_codelet codelet = { .start = start + at };

		length = load_u32(code + at + layout->codelet_size);
		if (length < header_size || length > size - at ||
		    jvm->codelets.count == CODELET_LIMIT)
			return false;
		hotspot_text(process, load_u64(code + at + layout->codelet_name), name,
			     sizeof(name));
		codelet.is_entry = starts_with(name, "method entry point");
		hotspot_x86_survey(&codelet, code + at, length);
		if (!shortage_check(process->shortage, vector_push(&jvm->codelets, codelet)))
			return false;
	}
	jvm->interpreter_start = start;
	jvm->interpreter_end = start + size;
	/* This codelet is made last. */
	return starts_with(name, "deoptimization entry points");
}

enum hotspot_phase hotspot_phase_of(const struct hotspot_jvm *jvm, const struct frame *frame)
{
	const struct hotspot_codelet *codelet = jvm->codelets.items;
	const uint64_t pc = frame->address;

	for (size_t count = jvm->codelets.count; count > 1; count -= count / 2)
		if (codelet[count / 2].start <= pc)
			codelet += count / 2;
	if (codelet->is_entry && (!codelet->enter || (!frame->is_exact && pc <= codelet->enter)))
		return PHASE_UNKNOWN;
	if (!frame->is_exact)
		return PHASE_RUNNING;
	if (pc > codelet->leave && pc < codelet->pop + EXIT_SIZE && codelet->leave)
		return pc <= codelet->pop ? PHASE_LEFT : PHASE_POPPED;
	if (!codelet->is_entry)
		return PHASE_RUNNING;
	if (pc <= codelet->enter + 1)
		return pc <= codelet->enter ? PHASE_CALLED : PHASE_PUSHED;
	return frame->fp - frame->sp < INTERPRETED_FIXED_SIZE ? PHASE_BUILDING : PHASE_RUNNING;
}

/* The frame's bytecode must be one of its method's, which shows that it is still that method. */
uint64_t hotspot_interpreted_frame(struct hotspot_jvm *jvm, const struct window *window,
				   uint64_t fp, uint64_t live_bytecode)
{
	uint64_t address, bytecode;

	if (!window_load(window, fp - INTERPRETED_METHOD, &address) ||
	    !window_load(window, fp - INTERPRETED_BYTECODE, &bytecode))
		return 0;
	struct hotspot_method *method = hotspot_method_at(jvm, address);
	const int32_t saved = method ? hotspot_method_index(method, bytecode) : -1;

	if (saved < 0)
		return 0;
	const int32_t live = live_bytecode ? hotspot_method_index(method, live_bytecode) : -1;

	return hotspot_method_frame(jvm, method, live < 0 ? saved : live, false);
}
