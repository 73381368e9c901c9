#include "runtime/python/python_glimpses.h"

#include <sys/uio.h>

enum {
	GLIMPSES = 2,
	GLIMPSE_SIZE = 3072,
	/* Number of a reading's last frames that a glimpse begins before. */
	LEAD = 6,
	HEADER_SIZE = 128
};

/* A frame's first bytes. */
struct header {
	const struct python_layout *layout;
	const unsigned char *bytes;
};

static uint64_t word_in(struct header header, int32_t offset)
{
	return offset <= HEADER_SIZE - 8 ? load_u64(header.bytes + offset) : 0;
}

static struct heap_code *code_of(struct heap_codes *codes, struct header header)
{
	const struct python_layout *layout = header.layout;

	return layout->version >= 12 && (uint8_t)word_in(header, layout->frame_owner) >=
						PYTHON_OWNED_BY_INTERPRETER
		       ? NULL
		       : heap_code_at(codes, word_in(header, layout->frame_code) & ~UINT64_C(7));
}

/* `stack` lies below the native stack's frames. The result has no serial if it is no frame. */
static struct heap_frame frame_of(struct heap_codes *codes, struct header header, uint64_t address,
				  uint64_t stack)
{
	const struct python_layout *layout = header.layout;
	struct heap_code *code = code_of(codes, header);
	struct heap_frame frame = { .address = address };

	if (!code)
		return frame;
	heap_code_describe(codes, code, word_in(header, layout->frame_instruction) - code->bytecode,
			   &frame);
	frame.is_entry = layout->version == 11
				 ? (uint8_t)word_in(header, layout->frame_owner)
				 : word_in(header, layout->frame_caller) - stack < 8 * MIB;
	return frame;
}

/* Where glimpses begin: a frame of a reading. */
struct outlook {
	uint64_t thread, stack; /* its state, and as frame_of() takes it */
	const struct heap_frame *first;
	struct heap_trail trail; /* before that frame */
};

/* Goes through the frames of one glimpse. */
struct follower {
	struct python *python;
	const struct outlook *outlook;
	struct heap_frame last;
	struct heap_trail trail;
};

/* From 3.12 on, the caller of an entry is a frame of the interpreter's own. */
static bool follows_last(const struct follower *follower, const struct heap_frame *frame,
			 uint64_t caller)
{
	return caller == follower->last.address ||
	       (frame->is_entry && follower->python->layout.version > 11);
}

static void follow(struct follower *follower, const struct heap_frame *frame)
{
	struct heap *heap = &follower->python->heap;

	shortage_check(heap->codes.process->shortage,
		       heap_paths_extend(&heap->paths, &follower->trail, frame));
	follower->last = *frame;
}

/* A caller that is not the frame before is a generator, which lies elsewhere. */
static bool follow_generator(struct follower *follower, uint64_t address)
{
	unsigned char bytes[HEADER_SIZE];
	const struct header header = { &follower->python->layout, bytes };

	if (!runtime_read(follower->python->heap.codes.process, address, bytes, sizeof(bytes)))
		return false;
	const struct heap_frame frame =
		frame_of(&follower->python->heap.codes, header, address, follower->outlook->stack);

	if (!frame.code_serial || frame.size ||
	    !follows_last(follower, &frame, word_in(header, header.layout->frame_caller)))
		return false;
	follow(follower, &frame);
	return true;
}

/* Frames lie one after another, and `size` of the bytes are in use. */
static void note_glimpse(struct python *python, const struct outlook *outlook,
			 const unsigned char *bytes, uint64_t size)
{
	struct follower follower = { python, outlook, .trail = outlook->trail };

	for (uint64_t at = 0; at < size && at + HEADER_SIZE <= GLIMPSE_SIZE;
	     at += follower.last.size) {
		const struct header header = { &python->layout, bytes + at };
		const uint64_t caller = word_in(header, header.layout->frame_caller);
		const struct heap_frame frame = frame_of(
			&python->heap.codes, header, outlook->first->address + at, outlook->stack);

		if (!frame.size || at + frame.size > size ||
		    !(at ? follows_last(&follower, &frame, caller) ||
				      follow_generator(&follower, caller)
			 : frame.code_serial == outlook->first->code_serial))
			return;
		follow(&follower, &frame);
	}
}

/* Returns whether the thread seems to be running. */
static bool take_glimpses(struct python *python, const struct outlook *outlook)
{
	const uint64_t thread = outlook->thread, start = outlook->first->address;
	void *const top = (void *)(uintptr_t)python_member(thread, python->layout.thread_chunk + 8);
	struct {
		uint64_t top;
		unsigned char bytes[GLIMPSE_SIZE];
	} glimpses[GLIMPSES + 1];
	struct iovec remote[2 * GLIMPSES + 1];

	for (size_t i = 0; i < COUNT_OF(remote); i++)
		remote[i] = i % 2 ? (struct iovec){ (void *)(uintptr_t)start, GLIMPSE_SIZE }
				  : (struct iovec){ top, 8 };
	const size_t size = GLIMPSES * sizeof(*glimpses) + 8;

	if (process_vm_readv(python->heap.codes.process->tid, &(struct iovec){ glimpses, size }, 1,
			     remote, COUNT_OF(remote), 0) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < GLIMPSES; i++)
		if (MAX(glimpses[i].top, glimpses[i + 1].top) - start < 16 * KIB &&
		    MIN(glimpses[i].top, glimpses[i + 1].top) > start)
			note_glimpse(python, outlook, glimpses[i].bytes,
				     MIN(glimpses[i].top, glimpses[i + 1].top) - start);
	return memcmp(glimpses, glimpses + 1, sizeof(*glimpses)) != 0;
}

static const struct heap_frame *find_lead(const heap_frames *frames)
{
	const struct heap_frame *lead = NULL;

	for (size_t i = frames->count, left = LEAD; i-- > 0 && left;) {
		const struct heap_frame *frame = &frames->items[i];

		if (frame->size && (!lead || lead->address - frame->address < GLIMPSE_SIZE / 4))
			lead = frame;
		left -= frame->size != 0;
	}
	return lead;
}

void python_observe(struct heap *heap, const struct walk *walk, unsigned count)
{
	const heap_frames *frames = &heap->thread->latest;
	struct outlook outlook = { heap->thread->state, walk->window.start - MIB,
				   .first = find_lead(frames) };

	if (!shortage_check(heap->codes.process->shortage,
			    heap_paths_observe(&heap->paths, heap_trail_of(heap), frames,
					       outlook.first, &outlook.trail)))
		return;
	for (unsigned taken = 0;
	     outlook.first && take_glimpses((struct python *)heap, &outlook) && taken < count;)
		taken += GLIMPSES;
}
