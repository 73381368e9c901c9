#include "runtime/python/python_gil.h"

#include <linux/futex.h>

/* By DWARF's numbers. */
enum {
	RCX = 2,
	RSI = 4,
	RDI = 5
};

/* The only futex within _PyRuntime is the GIL's. */
uint32_t python_find_wait_for_gil(const struct runtime_process *process,
				  const struct python *python, const struct walk *walk)
{
	const struct mapping *home = address_space_find(
		walk->space, python->heap.build->loop.parts->start + process->bias, walk->time);
	const struct mapping *library =
		address_space_find(walk->space, walk->addresses[0], walk->time);
	const uint64_t operation = walk->first.values[RSI] & (uint32_t)FUTEX_CMD_MASK;
	uint32_t index = 0;

	if (walk->first.values[RDI] - python->runtime.address >= python->runtime.size ||
	    (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) || library == home ||
	    /* A system call leaves its own address in rcx. */
	    walk->first.values[RCX] != walk->first.pc)
		return 0;
	while (index < walk->count &&
	       address_space_find(walk->space, walk->addresses[index], walk->time) == library)
		index++;
	return index;
}
