/*
 * Finding the frame of x86-64 code that has no tables, such as hand-written assembly. Whatever the
 * function has done so far, it undoes on its way out. So we follow the code to a return, and note
 * where that would take the return address and the frame pointer from.
 */
#pragma once

#include "unwind/architecture.h"

struct scanned_frame {
	bool is_from_frame_pointer; /* otherwise offsets count from the stack pointer */
	int64_t return_offset;
	bool has_saved_frame_pointer; /* otherwise the register is the caller's */
	int64_t frame_pointer_offset;
	/* Even if the scan fails, it may show that the frame pointer is no way to the caller. */
	bool lacks_record;
	/* Or that the code keeps variables below the frame pointer, or restores it from there. */
	bool uses_frame_pointer;
};

/* `follows_call` says that `address` is a return address. The search is bounded. */
MUST_CHECK bool x86_64_scan(struct code code, uint64_t address, bool follows_call,
			    struct scanned_frame *frame);
/* These are as in struct architecture. */
bool x86_64_follows_call(struct code code, uint64_t address);
uint64_t x86_64_measure(const struct image *image, uint64_t address, uint64_t room);
bool x86_64_may_jump_out(const struct image *image, uint64_t start, uint64_t size);
bool x86_64_measure_frame(const struct image *image, uint64_t start, uint64_t address,
			  uint64_t *distance);
