#include "format/stack_end.h"

const char *stack_end_cause(enum stack_end end)
{
	static const char *const causes[STACK_END_COUNT] = {
		[STACK_END_WINDOW] = "window",
		[STACK_END_UNREADABLE] = "unreadable",
		[STACK_END_NO_MAPPING] = "no_mapping",
		[STACK_END_NO_BINARY] = "no_binary",
		[STACK_END_NO_RULE] = "no_rule",
		[STACK_END_BAD_FRAME] = "bad_frame",
		[STACK_END_TOO_DEEP] = "too_deep",
		[STACK_END_FRAME_POINTERS] = "frame_pointers",
		[STACK_END_FOREIGN_CODE] = "foreign_code",
		[STACK_END_MANAGED] = "managed",
		[STACK_END_SWITCH] = "switch",
	};

	return end < STACK_END_COUNT ? causes[end] : NULL;
}
