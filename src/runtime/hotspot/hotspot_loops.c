#include "runtime/hotspot/hotspot_loops.h"

#include "runtime/hotspot/hotspot_x86.h"

enum {
	INSTRUCTION_LIMIT = 512,
	BRANCH_LIMIT = 64
};

static bool is_poll(struct code_reader *reader, uint64_t address)
{
	struct cursor code = code_at(reader, address);
	const unsigned char *bytes = cursor_bytes(&code, 3);

	return bytes && hotspot_x86_is_poll(bytes);
}

static bool is_among(const uint64_t *addresses, size_t count, uint64_t address)
{
	while (count && addresses[count - 1] != address)
		count--;
	return count;
}

/* By a short way with no call and no other poll. */
static bool leads_to(struct code_reader *reader, uint64_t from, uint64_t to)
{
	uint64_t starts[BRANCH_LIMIT] = { from };
	size_t count = 1, left = INSTRUCTION_LIMIT;

	for (size_t i = 0; i < count; i++) {
		for (uint64_t at = starts[i]; left; left--) {
			if (at == to)
				return true;
			if (at != from && is_poll(reader, at))
				break;
			const struct effect effect = code_decode(reader, at);

			if (effect_jumps(&effect) && count < BRANCH_LIMIT &&
			    !is_among(starts, count, effect.target))
				starts[count++] = effect.target;
			at += effect.size;
			if ((effect.flow != FLOW_ON && effect.flow != FLOW_BRANCH) ||
			    is_among(starts, count, at))
				break;
		}
	}
	return false;
}

bool hotspot_loop_has(const struct runtime_process *process, uint64_t point, uint64_t pc)
{
	struct code_reader reader = { .code = { process->architecture, NULL, process->pid } };

	return is_poll(&reader, point) && leads_to(&reader, point, pc) &&
	       leads_to(&reader, pc, point);
}
