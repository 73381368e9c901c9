#include "runtime/heap/heap_calls.h"

enum {
	CALLEE_LIMIT = 1 << 16,
	SEARCH_LIMIT = 512,
	/* In bytes: the frames of calls whose arguments are still being worked out lie between. */
	PENDING_LIMIT = 1024
};

static uint32_t distance_between(const struct heap_frame *caller, const struct heap_frame *callee)
{
	const uint64_t distance = callee->address - caller->address;

	return caller->size && callee->size && distance - caller->size < PENDING_LIMIT
		       ? (uint32_t)distance
		       : caller->size;
}

bool heap_calls_note(struct heap_calls *calls, const struct heap_frame *from,
		     const struct heap_frame *to)
{
	const struct heap_caller caller = { from->code_serial, from->managed, from->size,
					    distance_between(from, to) };
	size_t number = map_number(&calls->numbers, to->code_serial), at = 0;

	if (!number &&
	    (!vector_extend(&calls->callers, calls->callers.count + 1) ||
	     !map_set_number(&calls->numbers, to->code_serial, number = calls->callers.count)))
		return false;
	struct heap_caller *callers = calls->callers.items[number - 1].latest_first;

	while (at + 1 < HEAP_CALLER_LIMIT && (callers[at].code_serial != caller.code_serial ||
					      callers[at].distance != caller.distance))
		at++;
	memmove(callers + 1, callers, at * sizeof(caller));
	callers[0] = caller;
	return true;
}

bool heap_calls_observe(struct heap_calls *calls, const heap_frames *frames,
			const struct heap_frame *mark, struct heap_trail *before_mark)
{
	struct heap_trail trail = { .step = 0 };

	if (calls->callers.count > CALLEE_LIMIT)
		heap_calls_release(calls);
	heap_paths_trim(&calls->paths);
	vector_for_each(frame, frames) {
		if (frame == mark)
			*before_mark = trail;
		if (!heap_paths_extend(&calls->paths, &trail, frame) ||
		    (frame != frames->items && !frame->is_entry &&
		     !heap_calls_note(calls, frame - 1, frame)))
			return false;
	}
	return true;
}

struct chain_search {
	const struct heap_calls *calls;
	struct heap_setting setting;
	int budget;
	unsigned found;
	struct heap_gap trial, *gap;
};

static void search_callers(struct chain_search *search, uint64_t callee, uint64_t size)
{
	const size_t number = map_number(&search->calls->numbers, callee),
		     depth = search->trial.count;

	for (size_t i = 0;
	     number && depth < HEAP_GAP_LIMIT && i < HEAP_CALLER_LIMIT && search->budget-- > 0;
	     i++) {
		const struct heap_caller caller =
			search->calls->callers.items[number - 1].latest_first[i];

		if (!caller.code_serial || caller.distance > size)
			continue;
		search->trial.callers[depth] = caller;
		search->trial.count = depth + 1;
		search->trial.step = 0;
		if ((caller.distance == size && search->setting.is_resumed == !caller.size) ||
		    (caller.size && size > caller.distance &&
		     heap_paths_recall(&search->calls->paths, search->setting, caller.code_serial,
				       search->setting.top + size - caller.distance, caller.size,
				       &search->trial.step))) {
			if (!search->found++)
				*search->gap = search->trial;
		} else {
			search_callers(search, caller.code_serial, size - caller.distance);
		}
	}
}

bool heap_calls_recall(const struct heap_calls *calls, struct heap_setting setting,
		       const struct heap_anchor *anchor, bool may_chain, struct heap_gap *gap)
{
	struct chain_search search = { calls, setting, SEARCH_LIMIT, .gap = gap };

	gap->count = 0;
	if (heap_paths_recall(&calls->paths, setting, anchor->code->serial, anchor->frame,
			      anchor->code->frame_size, &gap->step))
		return true;
	if (may_chain && anchor->code->frame_size)
		search_callers(&search, anchor->code->serial, anchor->frame - setting.top);
	return search.found == 1 && search.budget > 0;
}

void heap_calls_release(struct heap_calls *calls)
{
	heap_paths_release(&calls->paths);
	map_release(&calls->numbers);
	vector_release(&calls->callers);
}
