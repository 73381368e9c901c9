/* Small questions about code that take no more than decoding it. */
#pragma once

#include "unwind/code.h"

/* Whether the instruction that ends at `address` is a call. True if it cannot be read. */
bool code_follows_call(struct code code, uint64_t address);
/* Whether the instruction before a return address calls a fixed address, and which. */
bool code_find_callee(struct code code, uint64_t return_address, uint64_t *callee);
/* The size of the code that runs on from `address` or is branched to, up to `room`. */
uint64_t code_measure(struct code code, uint64_t address, uint64_t room);
/* Whether a function may leave by a jump, as a tail call does. It errs towards true. */
bool code_may_jump_out(struct code code, uint64_t start, uint64_t size);
/* Whether the code from `address` on treats the frame pointer as its own. */
bool code_uses_frame_pointer(struct code code, uint64_t address);
/* Whether a few instructions lead from `address` straight to a trap. */
bool code_leads_to_trap(struct code code, uint64_t address);
/* Whether they lead to a computed jump and leave the stack alone, as a runtime's stubs do. */
bool code_passes_on(struct code code, uint64_t address);
