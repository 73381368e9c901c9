#include "runtime/python/python_calls.h"

#include <sys/uio.h>

enum {
	GLIMPSES = 2,
	/* After a chain was not found, this many follow, a few with each reading. */
	OWED_GLIMPSES = 64,
	GLIMPSES_AT_MOST = 16,
	GLIMPSE_SIZE = 3072,
	/* Number of a reading's last frames that a glimpse begins before. */
	LEAD = 6,
	CALLEE_LIMIT = 1 << 16,
	SEARCH_LIMIT = 512,
	HEADER_SIZE = 128
};

static void note_call(struct python_calls *calls, struct shortage *shortage,
		      struct python_caller caller, uint64_t callee)
{
	size_t number = map_number(&calls->numbers, callee), at = 0;

	if (!number &&
	    !shortage_check(shortage, vector_extend(&calls->callers, calls->callers.count + 1) &&
					      map_set_number(&calls->numbers, callee,
							     number = calls->callers.count)))
		return;
	struct python_caller *callers = calls->callers.items[number - 1].latest_first;

	while (at + 1 < PYTHON_CALLER_LIMIT && callers[at].code_serial != caller.code_serial)
		at++;
	memmove(callers + 1, callers, at * sizeof(caller));
	callers[0] = caller;
}

static struct python_caller caller_from(const struct python_frame *frame)
{
	return (struct python_caller){ frame->code_serial, frame->managed, frame->size };
}

/* A frame's first bytes. */
struct header {
	const struct python_layout *layout;
	const unsigned char *bytes;
};

static uint64_t word_in(struct header header, int32_t offset)
{
	return offset <= HEADER_SIZE - 8 ? load_u64(header.bytes + offset) : 0;
}

static struct python_code *code_of(struct python_codes *codes, struct header header)
{
	const struct python_layout *layout = header.layout;

	return layout->version >= 12 && (uint8_t)word_in(header, layout->frame_owner) >=
						PYTHON_OWNED_BY_INTERPRETER
		       ? NULL
		       : python_code_at(codes, word_in(header, layout->frame_code) & ~UINT64_C(7));
}

/* `stack` is as python_calls_observe() takes it. The result has no serial if it is no frame. */
static struct python_frame frame_of(struct python_codes *codes, struct header header,
				    uint64_t address, uint64_t stack)
{
	const struct python_layout *layout = header.layout;
	struct python_code *code = code_of(codes, header);

	if (!code)
		return (struct python_frame){ .address = address };
	const uint64_t offset = word_in(header, layout->frame_instruction) - code->bytecode;

	return (struct python_frame){
		.address = address,
		.code_serial = code->serial,
		.managed = code->is_hidden
				   ? 0
				   : python_code_frame(codes, code,
						       offset < code->size ? (uint32_t)offset
									   : PYTHON_NO_OFFSET),
		.size = code->frame_size,
		.is_entry = layout->version == 11
				    ? (uint8_t)word_in(header, layout->frame_owner)
				    : word_in(header, layout->frame_caller) - stack < 8 * MIB
	};
}

/* Where glimpses begin: a frame of a reading. */
struct outlook {
	uint64_t thread, stack; /* as python_calls_observe() takes them */
	const struct python_frame *first;
	struct python_trail trail; /* before that frame */
};

/* Goes through the frames of one glimpse. */
struct follower {
	struct python_calls *calls;
	struct python_codes *codes;
	const struct outlook *outlook;
	struct python_frame last;
	struct python_trail trail;
	bool is_on_trail;
};

/* From 3.12 on, the caller of an entry is a frame of the interpreter's own. */
static bool follows_last(const struct follower *follower, const struct python_frame *frame,
			 uint64_t caller)
{
	return caller == follower->last.address ||
	       (frame->is_entry && follower->codes->layout->version > 11);
}

static void follow(struct follower *follower, const struct python_frame *frame, bool is_called)
{
	struct shortage *shortage = follower->codes->process->shortage;

	if (is_called && !frame->is_entry)
		note_call(follower->calls, shortage, caller_from(&follower->last),
			  frame->code_serial);
	if (follower->is_on_trail)
		shortage_check(shortage, python_paths_extend(&follower->calls->paths,
							     &follower->trail, frame));
	follower->last = *frame;
}

/* A caller that is not the frame before is a generator, which lies elsewhere. */
static bool follow_generator(struct follower *follower, uint64_t address)
{
	unsigned char bytes[HEADER_SIZE];
	const struct header header = { follower->codes->layout, bytes };

	if (!runtime_read(follower->codes->process, address, bytes, sizeof(bytes)))
		return false;
	const struct python_frame frame =
		frame_of(follower->codes, header, address, follower->outlook->stack);
	const bool is_called =
		follows_last(follower, &frame, word_in(header, header.layout->frame_caller));

	if (!frame.code_serial || frame.size)
		return false;
	follower->is_on_trail &= is_called;
	follow(follower, &frame, is_called);
	return true;
}

/* Frames lie one after another, and `size` of the bytes are in use. */
static void note_glimpse(struct python_calls *calls, struct python_codes *codes,
			 const struct outlook *outlook, const unsigned char *bytes, uint64_t size)
{
	struct follower follower = { calls, codes, outlook, .trail = outlook->trail };

	for (uint64_t at = 0; at < size && at + HEADER_SIZE <= GLIMPSE_SIZE;
	     at += follower.last.size) {
		const struct header header = { codes->layout, bytes + at };
		const uint64_t caller = word_in(header, header.layout->frame_caller);
		const struct python_frame frame =
			frame_of(codes, header, outlook->first->address + at, outlook->stack);

		if (!frame.size || at + frame.size > size)
			return;
		const bool is_called = at && (follows_last(&follower, &frame, caller) ||
					      follow_generator(&follower, caller));

		follower.is_on_trail = at ? follower.is_on_trail && is_called
					  : frame.code_serial == outlook->first->code_serial;
		follow(&follower, &frame, is_called);
	}
}

/* Returns whether the thread seems to be running. */
static bool take_glimpses(struct python_calls *calls, struct python_codes *codes,
			  const struct outlook *outlook)
{
	const uint64_t thread = outlook->thread, start = outlook->first->address;
	void *const top = (void *)(uintptr_t)python_member(thread, codes->layout->thread_chunk + 8);
	struct {
		uint64_t top;
		unsigned char bytes[GLIMPSE_SIZE];
	} glimpses[GLIMPSES + 1];
	struct iovec remote[2 * GLIMPSES + 1];

	for (size_t i = 0; i < COUNT_OF(remote); i++)
		remote[i] = i % 2 ? (struct iovec){ (void *)(uintptr_t)start, GLIMPSE_SIZE }
				  : (struct iovec){ top, 8 };
	const size_t size = GLIMPSES * sizeof(*glimpses) + 8;

	if (process_vm_readv(codes->process->tid, &(struct iovec){ glimpses, size }, 1, remote,
			     COUNT_OF(remote), 0) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < GLIMPSES; i++)
		if (MAX(glimpses[i].top, glimpses[i + 1].top) - start < 16 * KIB &&
		    MIN(glimpses[i].top, glimpses[i + 1].top) > start)
			note_glimpse(calls, codes, outlook, glimpses[i].bytes,
				     MIN(glimpses[i].top, glimpses[i + 1].top) - start);
	return memcmp(glimpses, glimpses + 1, sizeof(*glimpses)) != 0;
}

static const struct python_frame *find_lead(const python_frames *frames)
{
	const struct python_frame *lead = NULL;

	for (size_t i = frames->count, left = LEAD; i-- > 0 && left;) {
		const struct python_frame *frame = &frames->items[i];

		if (frame->size && (!lead || lead->address - frame->address < GLIMPSE_SIZE / 4))
			lead = frame;
		left -= frame->size != 0;
	}
	return lead;
}

void python_calls_observe(struct python_calls *calls, struct python_codes *codes, uint64_t thread,
			  const python_frames *frames, uint64_t stack)
{
	struct shortage *shortage = codes->process->shortage;
	struct outlook outlook = { thread, stack, .first = find_lead(frames) };
	struct python_trail trail = { .step = 0 };

	if (calls->callers.count > CALLEE_LIMIT)
		python_calls_release(calls);
	python_paths_trim(&calls->paths);
	vector_for_each(frame, frames) {
		if (frame == outlook.first)
			outlook.trail = trail;
		shortage_check(shortage, python_paths_extend(&calls->paths, &trail, frame));
		if (frame != frames->items && !frame->is_entry)
			note_call(calls, shortage, caller_from(frame - 1), frame->code_serial);
	}
	const unsigned more = MIN(calls->owed, GLIMPSES_AT_MOST);

	calls->owed -= more;
	for (unsigned taken = 0;
	     outlook.first && take_glimpses(calls, codes, &outlook) && taken < more;)
		taken += GLIMPSES;
}

struct chain_search {
	const struct python_calls *calls;
	struct python_setting setting;
	int budget;
	unsigned found;
	struct python_gap trial, *gap;
};

static void search_callers(struct chain_search *search, uint64_t callee, uint64_t size)
{
	const size_t number = map_number(&search->calls->numbers, callee),
		     depth = search->trial.count;

	for (size_t i = 0;
	     number && depth < PYTHON_GAP_LIMIT && i < PYTHON_CALLER_LIMIT && search->budget-- > 0;
	     i++) {
		const struct python_caller caller =
			search->calls->callers.items[number - 1].latest_first[i];

		if (!caller.code_serial || caller.size > size)
			continue;
		search->trial.callers[depth] = caller;
		search->trial.count = depth + 1;
		search->trial.step = 0;
		if ((caller.size == size && search->setting.is_resumed == !caller.size) ||
		    (caller.size && size > caller.size &&
		     python_paths_recall(&search->calls->paths, search->setting, caller.code_serial,
					 search->setting.top + size - caller.size, caller.size,
					 &search->trial.step))) {
			if (!search->found++)
				*search->gap = search->trial;
		} else {
			search_callers(search, caller.code_serial, size - caller.size);
		}
	}
}

bool python_calls_recall(struct python_calls *calls, struct python_setting setting,
			 const struct python_anchor *anchor, struct python_gap *gap)
{
	struct chain_search search = { calls, setting, SEARCH_LIMIT, .gap = gap };

	gap->count = 0;
	if (python_paths_recall(&calls->paths, setting, anchor->code->serial, anchor->frame,
				anchor->code->frame_size, &gap->step))
		return true;
	if (anchor->code->frame_size)
		search_callers(&search, anchor->code->serial, anchor->frame - setting.top);
	if (search.found == 1 && search.budget > 0)
		return true;
	calls->owed = OWED_GLIMPSES;
	return false;
}

void python_calls_release(struct python_calls *calls)
{
	python_paths_release(&calls->paths);
	map_release(&calls->numbers);
	vector_release(&calls->callers);
}
