#include "runtime/python/python_threads.h"

#define LISTING_INTERVAL (200 * MICROSECOND)

enum {
	THREAD_LIMIT = 1 << 14,
	INTERPRETER_LIMIT = 256
};

static void list_threads(struct python_threads *threads, const struct python_codes *codes,
			 uint64_t runtime)
{
	const struct runtime_process *process = codes->process;
	const struct python_layout *layout = codes->layout;
	uint64_t interpreter =
		runtime_read_word(process, python_member(runtime, layout->first_interpreter));
	int threads_left = THREAD_LIMIT;

	map_release(&threads->listed);
	for (int left = INTERPRETER_LIMIT; interpreter && left--;
	     interpreter = runtime_read_word(process,
					     python_member(interpreter, layout->next_interpreter)))
		for (uint64_t state = runtime_read_word(
			     process, python_member(interpreter, layout->first_thread));
		     state && threads_left-- > 0;
		     state = runtime_read_word(process, python_member(state, layout->next_thread)))
			if (!shortage_check(process->shortage,
					    map_set_number(&threads->listed, state, 1)))
				return;
}

static uint64_t state_among(const struct python_threads *threads, const struct locals *locals)
{
	for (size_t i = 0; i < locals->count; i++)
		if (map_number(&threads->listed, locals->words[i]))
			return locals->words[i];
	return 0;
}

static void forget_threads(struct python_threads *threads)
{
	map_for_each(slot, &threads->by_state) {
		struct python_thread *thread = slot->pointer;

		vector_release(&thread->pages);
		vector_release(&thread->latest);
		vector_release(&thread->earlier);
		free(thread);
	}
	map_release(&threads->by_state);
}

struct python_thread *python_thread_of(struct python_threads *threads,
				       const struct python_codes *codes, uint64_t runtime,
				       const struct locals *locals)
{
	const struct runtime_process *process = codes->process;
	uint64_t state = state_among(threads, locals);

	if (!state && process->now - threads->listed_at >=
			      LISTING_INTERVAL * (1 + threads->listed.count / 16)) {
		threads->listed_at = process->now;
		list_threads(threads, codes, runtime);
		state = state_among(threads, locals);
	}
	struct python_thread *known = map_pointer(&threads->by_state, state);

	if (known || !state)
		return known;
	if (threads->by_state.count > 2 * threads->listed.count + 16)
		forget_threads(threads);
	AUTO_FREE struct python_thread *thread = calloc(1, sizeof(*thread));

	if (!shortage_check(process->shortage,
			    thread && map_set_pointer(&threads->by_state, state, thread)))
		return NULL;
	thread->state = state;
	return take(thread);
}

void python_threads_release(struct python_threads *threads)
{
	forget_threads(threads);
	map_release(&threads->listed);
}
