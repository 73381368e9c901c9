#include <ringtap/interval.h>

#include "interval/calls/tables.h"

enum abi abi_of_machine(const char *machine)
{
	if (!strcmp(machine, "x86_64"))
		return ABI_X86_64;
	if (!strcmp(machine, "aarch64") || !strcmp(machine, "arm64"))
		return ABI_ARM64;
	return machine[0] == 'i' && ends_with(machine, "86") ? ABI_I386 : ABI_UNKNOWN;
}

const struct call_numbers *call_numbers_at(size_t index)
{
	return index < COUNT_OF(call_numbers) ? &call_numbers[index] : NULL;
}

const char *call_name(enum abi abi, int64_t number)
{
	for (size_t i = 0; abi != ABI_UNKNOWN && number >= 0 && i < COUNT_OF(call_numbers); i++)
		if (call_numbers[i].numbers[abi] == number)
			return call_numbers[i].name;
	return NULL;
}

void constants_print(char set, enum abi abi, uint32_t value, struct buffer *text)
{
	const size_t column = abi == ABI_ARM64;
	const char *between = "";
	uint32_t named = 0;

	for (const struct call_constant *constant = call_constants;
	     constant < call_constants + COUNT_OF(call_constants); constant++) {
		const uint32_t mask = constant->mask[column];

		if (constant->set != set || !mask || mask & named ||
		    (value & mask) != constant->value[column])
			continue;
		buffer_printf(text, "%s%s", between, constant->name);
		between = "|";
		named |= mask;
	}
	if (!named && (int32_t)value < 100 && (int32_t)value > -1000)
		buffer_printf(text, "%d", (int32_t)value);
	else if (value & ~named)
		buffer_printf(text, "%s%#x", between, value & ~named);
}

const char *ringtap_interval_error_name(int32_t error)
{
	/* The kernel's own, with which it ends a call that a signal has interrupted. */
	static const char restarts[][24] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
					     "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };

	if (error >= 512 && error < 512 + (int32_t)COUNT_OF(restarts))
		return restarts[error - 512];
	for (size_t i = 0; i < COUNT_OF(call_constants); i++)
		if (call_constants[i].set == 'e' && call_constants[i].value[0] == (uint32_t)error)
			return call_constants[i].name;
	return NULL;
}
