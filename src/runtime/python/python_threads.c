#include "runtime/python/python_threads.h"

#define LISTING_INTERVAL (200 * MICROSECOND)

enum {
	THREAD_LIMIT = 1 << 14,
	INTERPRETER_LIMIT = 256
};

static void list_threads(struct python *python)
{
	const struct runtime_process *process = python->heap.codes.process;
	const struct python_layout *layout = &python->layout;
	uint64_t interpreter = runtime_read_word(
		process, python_member(python->runtime.address, layout->first_interpreter));
	int threads_left = THREAD_LIMIT;

	map_release(&python->states);
	for (int left = INTERPRETER_LIMIT; interpreter && left--;
	     interpreter = runtime_read_word(process,
					     python_member(interpreter, layout->next_interpreter)))
		for (uint64_t state = runtime_read_word(
			     process, python_member(interpreter, layout->first_thread));
		     state && threads_left-- > 0;
		     state = runtime_read_word(process, python_member(state, layout->next_thread)))
			if (!shortage_check(process->shortage,
					    map_set_number(&python->states, state, 1)))
				return;
}

static uint64_t state_among(const struct python *python, const struct locals *locals)
{
	for (size_t i = 0; i < locals->count; i++)
		if (map_number(&python->states, locals->words[i]))
			return locals->words[i];
	return 0;
}

uint64_t python_find_thread(struct heap *heap, const struct locals *locals, uint64_t frame)
{
	struct python *python = (struct python *)heap;
	const uint64_t state = state_among(python, locals), now = heap->codes.process->now;

	(void)frame;
	if (state || now - python->listed_at < LISTING_INTERVAL * (1 + python->states.count / 16))
		return state;
	python->listed_at = now;
	list_threads(python);
	return state_among(python, locals);
}
