/*
 * The threads of a machine and their address spaces, over time.
 *
 * Sideband is applied in time order. Samples may then come in any order, because every question
 * carries its time and history is kept until it is pruned. Any number of threads may ask at once,
 * while none applies or prunes.
 */
#pragma once

#include "format/sample.h"
#include "format/sideband.h"
#include "process/address_space.h"

/* A thread during a stretch of time in which its name and its program stay the same. */
struct thread {
	int32_t pid;
	int32_t tid;
	uint64_t serial; /* no other version of any thread has this */
	uint64_t born;	 /* when the thread was seen to start; the same in all its versions */
	uint64_t since;
	uint64_t exited_at;
	bool exited;
	bool began_with_exec;
	bool named; /* otherwise `comm` is made from the tid */
	struct address_space *space;
	struct thread *earlier; /* the version before, or the last holder of this tid */
	struct thread *next;	/* the version after; in the newest, the oldest */
	/*
	 * A shortcut past earlier versions, as in a Fenwick tree: see thread_skip_ordinal(). It
	 * dangles once its target has been pruned.
	 */
	const struct thread *skip;
	uint64_t skipped_since; /* the least `since` of the versions in between */
	uint64_t ordinal;	/* 1 more than that of `earlier` */
	char comm[];
};

/* Whether the thread is known to have exited by `time`. `thread` may be NULL. */
static inline bool thread_has_exited(const struct thread *thread, uint64_t time)
{
	return thread && thread->exited && thread->exited_at <= time;
}

/* The ordinal of the version that `skip` points to: this one's without its lowest set bit. */
static inline uint64_t thread_skip_ordinal(const struct thread *thread)
{
	return thread->ordinal & (thread->ordinal - 1);
}

struct expiry {
	uint64_t time;
	int32_t tid;
};

struct process_table {
	struct binary_store *binaries;
	struct map threads; /* tid -> its newest version */
	struct address_space *kernel_space;
	uint64_t serials;
	size_t size;			/* roughly, in bytes */
	uint64_t horizon;		/* nobody asks about times before this */
	VECTOR(struct expiry) expiries; /* when threads exited or changed, oldest first */
	size_t expired;			/* how many of those are dealt with */
};

/* The store outlives the table. This and the next return false if memory ran out. */
MUST_CHECK bool process_table_init(struct process_table *table, struct binary_store *binaries);
MUST_CHECK bool process_table_apply(struct process_table *table, const struct sideband *sideband);
void process_table_release(struct process_table *table);

/* Forgets what had ended by `horizon`, but keeps at least the last `keep` changes and exits. */
void process_table_prune(struct process_table *table, uint64_t horizon, size_t keep);

static inline const struct thread *process_table_version(const struct process_table *table,
							 int32_t tid, uint64_t time)
{
	const struct thread *newest = map_pointer(&table->threads, (uint32_t)tid), *thread = newest;

	while (thread && unlikely(thread->since > time) && thread->earlier) {
		bool skips = thread->skipped_since > time &&
			     thread_skip_ordinal(thread) >= newest->next->ordinal;

		thread = skips ? thread->skip : thread->earlier;
	}
	return thread;
}

/* The thread at that time, or else its main thread, or NULL. Valid until the next pruning. */
static inline const struct thread *process_table_thread(const struct process_table *table,
							int32_t pid, int32_t tid, uint64_t time)
{
	const struct thread *thread = process_table_version(table, tid, time);

	if (likely(thread && thread->pid == pid))
		return thread;
	thread = process_table_version(table, pid, time);
	return thread && thread->pid == pid ? thread : NULL;
}

/* Sets the sample's thread, and with it the thread's name. */
static inline void process_table_attribute(const struct process_table *table, struct sample *sample)
{
	struct ringtap_sample *fields = &sample->fields;

	sample->thread = process_table_thread(table, fields->pid, fields->tid, fields->time);
	fields->comm = likely(sample->thread) ? sample->thread->comm
		       : fields->tid	      ? "[unknown]"
					      : "swapper";
}
