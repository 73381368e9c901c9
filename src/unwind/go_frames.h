/*
 * What the Go runtime's own table (of Go 1.18 and later) says of a frame. Stripping leaves that
 * table in, and unlike DWARF it knows which functions move to another stack.
 */
#pragma once

#include "unwind/code.h"

enum go_role {
	GO_ORDINARY,
	GO_BASE,      /* of a goroutine's stack, or of a thread's own */
	GO_SWITCH,    /* it has moved to another stack, and kept the frame pointer */
	GO_CALL_OF_C, /* likewise on arm64, but it has pushed its goroutine and its depth instead */
	GO_PREEMPTION /* a signal has made it look as if the interrupted code had called it */
};

struct go_frame {
	enum go_role role;
	uint32_t size; /* how far it has moved the stack pointer since it was called */
};

/* False if the address is not in Go code. */
MUST_CHECK bool go_frame_find(const struct architecture *architecture, struct image *image,
			      uint64_t address, bool is_exact, struct go_frame *frame);
/*
 * Before Go 1.21, x86-64 code that switches stacks or passes on to the write barrier has no frame,
 * so the frame pointer skips its caller. This finds the call in that caller, or the caller's start
 * if it makes several. It takes addresses in the frames around: the callee, the code without a
 * frame, and the caller's caller. Each is 0 if it is in another image.
 */
MUST_CHECK bool go_find_call_of_switch(const struct architecture *architecture, struct image *image,
				       const uint64_t around[3], uint64_t *call);
