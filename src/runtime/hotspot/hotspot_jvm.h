/*
 * What is known of one JVM.
 *
 * Code is freed and classes are unloaded without notice, and their addresses are used again. So a
 * description serves only for samples that were taken before it was last checked. Samples are read
 * in rounds, so that is one check in each round.
 */
#pragma once

#include "base/vector.h"
#include "runtime/hotspot/hotspot_layout.h"
#include "runtime/hotspot/hotspot_memory.h"
#include "runtime/joined_callers.h"

/* What was in use so lately may be in samples that have yet to be read. */
#define HOTSPOT_RECENT (200 * MILLISECOND)

struct hotspot_heap {
	uint64_t start, end;
	uint64_t map; /* a byte for each segment, which says how far to go back towards its block */
	uint32_t shift;
};

/* One piece of the interpreter. The last three are addresses of instructions, or 0. */
struct hotspot_codelet {
	uint64_t start;
	bool is_entry;	/* of methods */
	uint64_t enter; /* pushes the frame pointer */
	uint64_t leave; /* pops it */
	uint64_t pop;	/* pops the return address */
};

struct hotspot_jvm {
	const struct runtime_process *process;
	struct hotspot_layout layout;
	uint64_t time; /* of the sample at hand */

	struct hotspot_heap heaps[4];
	uint32_t heap_count;
	uint64_t call_return; /* where Java returns to in the stub by which native code calls it */
	uint64_t interpreter_start, interpreter_end;
	VECTOR(struct hotspot_codelet) codelets;

	struct map methods; /* by the address of their Method */
	struct map blobs;   /* by their address */
	struct map sites;   /* by their address * 2, + 1 where a thread stood */
	size_t cached_size; /* about what those three have taken, in bytes */
	struct joined_callers callers;
};

/* When a description holds. */
struct hotspot_lease {
	uint64_t since; /* earlier samples may have met what was in its place before */
	uint64_t checked_at;
};

static inline bool hotspot_is_due(const struct hotspot_jvm *jvm, struct hotspot_lease lease)
{
	return jvm->time > lease.checked_at && lease.checked_at != jvm->process->now;
}

/* `old` is that of what was known at the same address, or NULL. */
static inline struct hotspot_lease hotspot_lease_new(const struct hotspot_jvm *jvm,
						     const struct hotspot_lease *old)
{
	const uint64_t now = jvm->process->now;

	return (struct hotspot_lease){ old && jvm->time < old->checked_at + HOTSPOT_RECENT ? now
											   : 0,
				       now };
}
