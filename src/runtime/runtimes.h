/*
 * The runtimes in a session's processes. They take part in each walk of such a process, as the
 * unwinder's guest. A binary is asked whether it holds one when a walk first passes through it, so
 * a recording without any pays for one look at each binary. Any thread may call these.
 */
#pragma once

#include "base/error.h"
#include "unwind/unwinder.h"

struct runtimes;

/* `joiner`, which may be NULL, is asked to keep passes prompt. Returns NULL if memory ran out. */
struct runtimes *runtimes_new(struct binary_store *binaries, struct joiner *joiner,
			      joiner_clock_fn *clock, const void *context);
void runtimes_free(struct runtimes *runtimes);
struct unwinder_guest *runtimes_as_guest(struct runtimes *runtimes);

/* Appends the note for a managed address of a chain. */
void runtimes_describe(struct runtimes *runtimes, uint64_t address, uint64_t time,
		       struct buffer *notes);
/* Between passes: tells what is new of their troubles, and forgets processes that have ended. */
void runtimes_tidy(struct runtimes *runtimes, const struct process_table *processes,
		   const struct log *log);
