#include "unwind/stack_copy.h"

#include "process/proc.h"

/* Number of frames after which a walk checks whether it has reached known ones. */
enum {
	STRETCH = 128
};

/* The quick read would wait for a page that userfaultfd is to serve, so it only repeats others. */
bool stack_copy_take(struct stack_copy *copy, int32_t tid, uint64_t start, size_t size)
{
	const bool is_repeated = copy->tid == tid && copy->start == start && copy->wanted >= size &&
				 copy->bytes.size;
	const size_t sound = is_repeated ? MIN(size, copy->bytes.size) : size;

	copy->tid = tid;
	copy->start = start;
	copy->wanted = size;
	copy->bytes.size = copy->frames.count = 0;
	if (buffer_extend(&copy->bytes, sound))
		copy->bytes.size = (is_repeated ? proc_read_memory : proc_probe_memory)(
			tid, start, copy->bytes.bytes, sound);
	copy->is_full = copy->bytes.size == size;
	return copy->bytes.size;
}

/* The number of known frames down to this one, or 0 if it is not among them. */
static size_t count_down_to(const struct stack_copy *copy, const struct frame *frame)
{
	const struct copied_frame *frames = copy->frames.items;
	size_t low = 0, high = copy->frames.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (frames[middle].sp > frame->sp)
			low = middle + 1;
		else
			high = middle;
	}
	return low < copy->frames.count && frames[low].sp == frame->sp &&
			       frames[low].address == frame->address
		       ? low + 1
		       : 0;
}

static bool add_frames(struct stack_copy *copy, const struct walk *walk, size_t known, size_t added)
{
	if (!vector_reserve(&copy->frames, known + added))
		return false;
	struct copied_frame *frame = copy->frames.items + known;

	copy->frames.count = known + added;
	for (uint64_t hash = known ? frame[-1].hash : 0; added--; frame++) {
		hash = hash_u64(hash + walk->addresses[added]) | 1;
		*frame = (struct copied_frame){ walk->addresses[added], walk->stack_pointers[added],
						walk->frame_pointers ? walk->frame_pointers[added]
								     : 0,
						hash };
	}
	return true;
}

enum stack_end stack_copy_walk(struct stack_copy *copy, struct rule_cache *cache,
			       const struct walk *walk, struct frame from, size_t *count)
{
	struct walk part = *walk;
	size_t walked = 0;

	part.window = stack_copy_window(copy);
	part.limit = STRETCH;
	for (; !(*count = count_down_to(copy, &from)); from = part.last) {
		if (walked + STRETCH > walk->limit)
			return STACK_END_TOO_DEEP;
		part.addresses = walk->addresses + walked;
		part.stack_pointers = walk->stack_pointers + walked;
		cache->work = 0;
		part.frame_pointers = walk->frame_pointers ? walk->frame_pointers + walked : NULL;
		enum stack_end end = walk_resume(cache, &part, from);

		walked += part.count;
		if (end == STACK_END_ENTRY)
			break;
		if (end != STACK_END_TOO_DEEP || part.count < STRETCH)
			return end;
		part.last.has_all = false;
	}
	if (walked &&
	    !shortage_check(rule_cache_shortage(cache), add_frames(copy, walk, *count, walked)))
		return STACK_END_TOO_DEEP;
	*count += walked;
	return STACK_END_ENTRY;
}

void stack_copy_release(struct stack_copy *copy)
{
	buffer_release(&copy->bytes);
	vector_release(&copy->frames);
}
