/*
 * The local variables of a native frame, as far as a sample shows them: the registers that calls
 * preserve, and the words of the frame. An interpreter keeps there where it is in the program, so
 * they say that of the sample's own moment. It works on x86-64.
 */
#pragma once

#include "runtime/runtime.h"

enum {
	LOCAL_REGISTERS = 6,
	LOCAL_LIMIT = 128
};

/* Goes outwards through a stack's frames. */
struct locals {
	const struct runtime_stack *stack;
	uint32_t index;
	/* By DWARF's numbers. Beyond the first frame, only the preserved ones are right. */
	uint64_t registers[REGISTER_COUNT];

	/* The preserved registers, and then the frame's words from its top down. */
	uint64_t words[LOCAL_LIMIT];
	size_t count;
};

void locals_begin(struct locals *locals, const struct runtime_stack *stack);
/* Fills in those of a frame that is not below the last. False if the sample lacks some. */
MUST_CHECK bool locals_move_to(struct locals *locals, uint32_t index);
