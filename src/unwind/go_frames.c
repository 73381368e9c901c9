#include "unwind/go_frames.h"

#include "unwind/architecture.h"
#include "unwind/shapes.h"
#include "unwind/tables.h"

enum {
	/* The runtime comes first in a program, and has fewer functions than this. */
	RUNTIME_FUNCTIONS = 4096,
	FUNCTION_LIMIT = 256 * 1024,
	LEA_SIZE = 7
};

/* The last two start the thread's own stack afresh, and what they call there never returns. */
static bool is_base(const char *name)
{
	static const char *const bases[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					     "runtime.mcall", "runtime.morestack" };

	for (size_t i = 0; i < COUNT_OF(bases); i++)
		if (strcmp(name, bases[i]) == 0)
			return true;
	return false;
}

static bool replaces_stack_pointer(const struct effect *effect, uint8_t stack_register)
{
	for (const struct action *at = effect->actions; at < effect->actions + effect->action_count;
	     at++)
		if (at->number == stack_register && at->kind != ACTION_STORE &&
		    (at->kind == ACTION_LOAD || at->base != stack_register))
			return true;
	return effect_spoils(effect, stack_register);
}

/* Such functions are short, and switch in the order in which they are written. */
static bool has_switched(struct code code, uint64_t entry, uint64_t address)
{
	struct code_reader reader = { .code = code };

	for (uint64_t at = entry; at < address && at - entry < FUNCTION_LIMIT;) {
		const struct effect effect = code_decode(&reader, at);

		if (replaces_stack_pointer(&effect, code.architecture->stack_register))
			return true;
		at += effect.size;
	}
	return false;
}

bool go_frame_find(const struct architecture *architecture, struct image *image, uint64_t address,
		   bool is_exact, struct go_frame *frame)
{
	const struct go_table *go = tables_of_go(image);
	struct go_function function;

	if (!go || go->layout < GO_LAYOUT_1_18 || !go_table_find(go, address, &function) ||
	    !go_table_stack_delta(go, &function, address, &frame->size))
		return false;
	frame->role =
		strcmp(function.name, "runtime.asyncPreempt") == 0 ? GO_PREEMPTION : GO_ORDINARY;
	if (function.flags & GO_TOP_FRAME && is_base(function.name))
		frame->role = GO_BASE;
	else if (function.flags & GO_WRITES_SP &&
		 (!is_exact ||
		  has_switched((struct code){ architecture, image, 0 }, function.entry, address)))
		frame->role = is_base(function.name) ? GO_BASE
			      : architecture->has_link_register &&
					      strcmp(function.name, "runtime.asmcgocall") == 0
				      ? GO_CALL_OF_C
				      : GO_SWITCH;
	return true;
}

/* Whether the instruction takes the address of a function, or of a closure without variables. */
static bool refers_to(struct code_reader *reader, uint64_t address, uint64_t function)
{
	struct cursor bytes = code_at(reader, address);
	const bool is_lea = (cursor_u8(&bytes) & 0xfb) == 0x48 && cursor_u8(&bytes) == 0x8d &&
			    (cursor_u8(&bytes) & 0xc7) == 5;
	const uint64_t target = address + LEA_SIZE + (uint64_t)(int32_t)cursor_u32(&bytes);
	uint64_t held;

	return is_lea &&
	       (target == function ||
		(code_read(reader->code.image, target, &held, sizeof(held)) && held == function));
}

struct calls_of_switch {
	uint64_t callee; /* the switch */
	uint64_t passed; /* the function that it runs, or 0 */
	/* Each is a call, the function's start if it has several, or 0. */
	uint64_t any;
	uint64_t fitting; /* of those that pass that function */
};

static void find_calls(struct code_reader *reader, const struct go_function *function,
		       struct calls_of_switch *calls)
{
	bool is_passed = false;

	calls->any = calls->fitting = 0;
	for (uint64_t at = function->entry;
	     at < function->end && at - function->entry < FUNCTION_LIMIT;) {
		const struct effect effect = code_decode(reader, at);

		is_passed |= calls->passed && effect.size == LEA_SIZE &&
			     refers_to(reader, at, calls->passed);
		at += effect.size;
		if (effect.flow != FLOW_CALL || effect.target != calls->callee)
			continue;
		calls->any = calls->any ? function->entry : at - 1;
		if (is_passed)
			calls->fitting = calls->fitting ? function->entry : at - 1;
		is_passed = false;
	}
}

bool go_find_call_of_switch(const struct architecture *architecture, struct image *image,
			    const uint64_t around[3], uint64_t *call)
{
	const struct go_table *go = tables_of_go(image);
	struct code_reader reader = { .code = { architecture, image, 0 } };
	struct calls_of_switch calls = { 0 };
	struct go_function function;
	uint64_t caller;

	if (!go || !go_table_find(go, around[1], &function))
		return false;
	calls.callee = function.entry;
	calls.passed = go_table_find(go, around[0], &function) ? function.entry : 0;
	if (code_find_callee(reader.code, around[2] + 1, &caller) &&
	    go_table_find(go, caller, &function)) {
		find_calls(&reader, &function, &calls);
		if ((*call = calls.fitting ?: calls.any))
			return true;
	}
	/* After an indirect call, the caller is the only function that passes the one that runs. */
	*call = 0;
	for (uint64_t i = 0; calls.passed && i < MIN(go->count, RUNTIME_FUNCTIONS); i++) {
		if (!go_table_function(go, i, &function) || !starts_with(function.name, "runtime."))
			continue;
		find_calls(&reader, &function, &calls);
		if (calls.fitting && *call)
			return false;
		*call = *call ?: calls.fitting;
	}
	return *call;
}
