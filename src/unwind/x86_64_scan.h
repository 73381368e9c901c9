/*
 * Finding the frame of x86-64 code that has no tables, such as hand-written assembly. Whatever the
 * function has done so far, it undoes on its way out. So we follow the code to a return, and note
 * where that would take the return address and the frame pointer from.
 */
#pragma once

#include "binary/image.h"

struct scanned_frame {
	bool is_from_frame_pointer; /* otherwise offsets count from the stack pointer */
	int64_t return_offset;
	bool has_saved_frame_pointer; /* otherwise the register is the caller's */
	int64_t frame_pointer_offset;
	/* Even if the scan fails, it may show that the frame pointer is no way to the caller. */
	bool lacks_record;
};

/* `follows_call` says that `address` is a return address. The search is bounded. */
MUST_CHECK bool x86_64_scan(const struct image *image, uint64_t address, bool follows_call,
			    struct scanned_frame *frame);
/* See `measure_code` in architecture.h. */
uint64_t x86_64_measure(const struct image *image, uint64_t address, uint64_t room);
