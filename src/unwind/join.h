/*
 * Joining: completing a stack that is deeper than its window from the thread's real stack.
 *
 * While a thread is that deep, its stack is copied about once for each sample, at random moments.
 * A sample's *overlap* is some of its outermost frames, byte for byte. If a copy from just before
 * the sample holds the same overlap, those frames have lived from then until the sample, and so
 * have their callers, which the copy has too.
 *
 * That fails only if the thread has returned and has made the very same bytes again under another
 * caller. Copies meet such a caller as often as samples do. So a thread is joined only after many
 * copies have agreed, and never again once an overlap has had two sets of callers and has come
 * back. About one sample of such a thread can be wrong before that is found out. A thread of a
 * runtime may start afresh a few times, since its callers change as they are compiled.
 *
 * Any number of threads may complete stacks at once, while none takes copies.
 */
#pragma once

#include "process/process_table.h"
#include "unwind/walk.h"

struct joiner;

/* The time, on the samples' clock. Any thread may call it. */
typedef uint64_t joiner_clock_fn(const void *context);

/* `period` is the usual time between a thread's samples. Returns NULL if memory ran out. */
struct joiner *joiner_new(uint64_t period, joiner_clock_fn *clock, const void *context);
void joiner_free(struct joiner *joiner);

/*
 * For a walk that ran out of window: appends its outer frames and returns true, or does neither.
 * In both cases the thread is watched from then on.
 */
bool joiner_complete(struct joiner *joiner, struct rule_cache *cache, const struct thread *thread,
		     struct walk *walk);

/* The same for a walk that has ended at a switch of stacks: see far_stacks.h. */
bool joiner_cross(struct joiner *joiner, struct rule_cache *cache, struct walk *walk);

/*
 * Has rounds go on for a while, about `patience` nanoseconds apart, or one period if that is more.
 */
void joiner_hurry(struct joiner *joiner, uint64_t patience);

/* Copies the stacks of the watched threads. */
void joiner_copy_stacks(struct joiner *joiner, struct rule_cache *cache,
			const struct process_table *processes);
/* In how many nanoseconds that is due again, or 0 if samples need no prompt reading. */
uint64_t joiner_next_delay(struct joiner *joiner);
