/* The interpreter: generated code whose frames say which method and bytecode they are at. */
#pragma once

#include "runtime/hotspot/hotspot_jvm.h"

/* Places in its frames, in bytes below the frame pointer. */
enum {
	INTERPRETED_CALLER_SP = 8,
	INTERPRETED_METHOD = 24,
	INTERPRETED_BYTECODE = 64,
	INTERPRETED_FIXED_SIZE = 72
};

/* Registers, as DWARF numbers them. */
enum {
	HOTSPOT_RAX = 0,
	HOTSPOT_RBX = 3,
	HOTSPOT_R13 = 13
};

/* How far a thread that stands in the interpreter has got with its frame. */
enum hotspot_phase {
	PHASE_RUNNING,
	PHASE_UNKNOWN,	/* in the entry of an intrinsic, which has no usual frame */
	PHASE_CALLED,	/* r13 has the caller's sp; the return address is on top, or in rax */
	PHASE_PUSHED,	/* then the frame pointer has been pushed */
	PHASE_BUILDING, /* and set */
	PHASE_LEFT,	/* rbx has the caller's sp, and the return address is on top */
	PHASE_POPPED,	/* or in r13 */
};

/* Returns false if the JVM has yet to make it. */
bool hotspot_interpreter_read(struct hotspot_jvm *jvm);

static inline bool hotspot_is_interpreted(const struct hotspot_jvm *jvm, uint64_t address)
{
	return address >= jvm->interpreter_start && address < jvm->interpreter_end;
}

enum hotspot_phase hotspot_phase_of(const struct hotspot_jvm *jvm, const struct frame *frame);
/*
 * The managed frame for an interpreted one, or 0. `live_bytecode` is r13, if the thread stood
 * there.
 */
uint64_t hotspot_interpreted_frame(struct hotspot_jvm *jvm, const struct window *window,
				   uint64_t fp, uint64_t live_bytecode);
