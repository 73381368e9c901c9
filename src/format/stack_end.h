/* Why a stack walk ended. These numbers are stored in recordings: add new ones, and change none. */
#pragma once

#include <ringtap/sample.h>

enum stack_end {
	STACK_END_NONE = 0, /* there was no walk */

	STACK_END_ENTRY = 1,	   /* whole: at the thread's entry point */
	STACK_END_KERNEL_ONLY = 2, /* whole: the thread has no user stack */
	STACK_END_JOINED = 3,

	STACK_END_WINDOW = 4,	       /* the stack is deeper than what the kernel copied */
	STACK_END_UNREADABLE = 5,      /* the kernel met a stack page that was not in memory */
	STACK_END_NO_MAPPING = 6,      /* an address lies in no known mapping */
	STACK_END_NO_BINARY = 7,       /* the mapped file is unavailable */
	STACK_END_NO_RULE = 8,	       /* code has neither unwind tables nor a frame pointer */
	STACK_END_BAD_FRAME = 9,       /* a rule cannot be followed, or leads nowhere */
	STACK_END_TOO_DEEP = 10,       /* more frames than a record holds */
	STACK_END_FRAME_POINTERS = 11, /* the kernel's chain of frame pointers ended early */
	STACK_END_FOREIGN_CODE = 12,   /* an architecture that we cannot unwind */
	STACK_END_MANAGED = 13, /* a runtime's frames had changed before they could be read */
	STACK_END_SWITCH = 14,	/* the callers lie on another stack, and could not be confirmed */

	STACK_END_UNCHECKED = 15,
	STACK_END_COUNT,
};

enum {
	STACK_END_FIRST_CUT = STACK_END_WINDOW
};

/*
 * Samples that ringtap writes store the reason in bits of header.misc that the kernel leaves clear.
 */
enum {
	STACK_END_SHIFT = 8,
	STACK_END_MASK = 0xf << STACK_END_SHIFT
};

static inline enum ringtap_stack_status stack_end_status(enum stack_end end)
{
	switch (end) {
	case STACK_END_NONE:
		return RINGTAP_STACK_NONE;
	case STACK_END_ENTRY:
	case STACK_END_KERNEL_ONLY:
		return RINGTAP_STACK_WHOLE;
	case STACK_END_JOINED:
		return RINGTAP_STACK_JOINED;
	case STACK_END_UNCHECKED:
		return RINGTAP_STACK_UNCHECKED;
	default:
		return RINGTAP_STACK_CUT;
	}
}

/* One word for a cut stack's cause, or NULL for any other end. */
const char *stack_end_cause(enum stack_end end);

static inline void health_count_stacks(struct ringtap_health *health,
				       enum ringtap_stack_status status, uint64_t count)
{
	if (status == RINGTAP_STACK_WHOLE)
		health->whole += count;
	else if (status == RINGTAP_STACK_JOINED)
		health->joined += count;
	else if (status == RINGTAP_STACK_CUT)
		health->cut += count;
	else if (status == RINGTAP_STACK_UNCHECKED)
		health->unchecked += count;
}

static inline void health_count_stack(struct ringtap_health *health,
				      enum ringtap_stack_status status)
{
	health_count_stacks(health, status, 1);
}
