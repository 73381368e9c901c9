#include "unwind/blocked.h"

#include "process/proc.h"
#include "unwind/calls.h"
#include "unwind/stack_copy.h"
#include "unwind/tables.h"
#include "unwind/untabled.h"

/* The kernel tells only the pc and the stack pointer. No frame or code lies at this address. */
#define UNKNOWN_VALUE 1

enum {
	FIRST_SIZE = 32 * 1024,
	SIZE_LIMIT = 8 << 20
};

/* Works out the frame pointer from the function's prologue, and checks the record that it gives. */
static bool find_frame_pointer(struct rule_cache *cache, const struct walk *walk,
			       struct frame *frame)
{
	uint64_t address = frame->address, start, size, return_address;
	AUTO(image_release)
	struct image *image = rule_image_of(
		&cache->source, address_space_find(walk->space, address, walk->time), &address);
	struct prologue built;

	if (!image || !tables_find_function(image, address, &start, &size) ||
	    !prologue_follow((struct code){ cache->source.architecture, image, 0 }, image->shortage,
			     start, address, frame->is_exact, &built) ||
	    !built.knows_sp || !built.knows_fp)
		return false;
	frame->fp = frame->sp + (uint64_t)(built.fp - built.sp);
	frame->has_all = false;
	return window_load(&walk->window, frame->fp + 8, &return_address) &&
	       untabled_call_site(cache, walk, return_address) >= CALL_SITE_OF_TABLED &&
	       call_is_possible(cache, walk, return_address - 1, frame->address);
}

static enum stack_end walk_copy(struct rule_cache *cache, struct walk *walk)
{
	enum stack_end end = walk_stack(cache, walk);
	struct walk rest = *walk;

	if (end != STACK_END_BAD_FRAME || walk->last.fp != UNKNOWN_VALUE ||
	    !find_frame_pointer(cache, walk, &walk->last))
		return end;
	const uint32_t known = walk->count - 1;

	rest.addresses += known;
	rest.stack_pointers += known;
	rest.frame_pointers = walk->frame_pointers ? walk->frame_pointers + known : NULL;
	rest.limit -= known;
	cache->work = 0;
	end = walk_resume(cache, &rest, walk->last);
	walk->count = known + rest.count;
	return end;
}

bool blocked_walk(struct rule_cache *cache, struct walk *walk, struct stack_copy *copy,
		  enum stack_end *end)
{
	const uint8_t stack_register = cache->source.architecture->stack_register;
	uint64_t sp;

	if (!proc_blocked_at(walk->tid, &walk->first.pc, &sp))
		return true;
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		walk->first.values[i] = i == stack_register ? sp : UNKNOWN_VALUE;
	walk->first.known = UINT64_C(1) << stack_register;
	for (size_t size = FIRST_SIZE; stack_copy_take(copy, walk->tid, sp, size); size *= 4) {
		walk->window = stack_copy_window(copy);
		*end = walk_copy(cache, walk);
		if (*end != STACK_END_WINDOW || copy->bytes.size < size || size == SIZE_LIMIT)
			break;
	}
	walk->is_plain = false;
	return !copy->bytes.failed;
}
