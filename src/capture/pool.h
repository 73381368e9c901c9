/* A session's readers, among which its stations are shared out, and the threads that run them. */
#pragma once

#include <pthread.h>
#include <sched.h>

#include "capture/reader.h"

struct pool_settings {
	enum ringtap_grouping readers;
	enum ringtap_grouping affinity;
	bool joins;
	struct joiner *joiner;	   /* NULL if no stack is to be completed from memory */
	struct runtimes *runtimes; /* NULL if stacks are to have only native frames */
};

struct worker {
	struct pool *pool;
	struct reader *reader;
	cpu_set_t *cpus; /* where it runs, or NULL */
	pthread_t thread;
};

struct pool {
	VECTOR(struct reader) readers;
	VECTOR(struct worker) workers; /* one for each reader, or none if the caller runs them */
	size_t cpu_mask_size;
	size_t started;

	pthread_mutex_t lock;
	pthread_cond_t work;
	pthread_cond_t rest;
	uint64_t pass;
	uint64_t horizon;
	size_t busy;
	bool is_dismissed;
};

/* The pool is all zeros, and is left so after a failure. */
MUST_CHECK struct ringtap_error *pool_open(struct pool *pool, struct tracker *tracker,
					   const struct pool_settings *settings);
/* Has every reader read, and waits for them. */
void pool_read(struct pool *pool, uint64_t horizon);
/* The sum of the readers' counts, which takes no system call. Losses may be behind. */
struct ringtap_health pool_counts(const struct pool *pool);
void pool_release(struct pool *pool);
