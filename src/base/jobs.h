/*
 * Jobs that run side by side, on as many threads as thread_budget() gives. One thread adds them,
 * and takes part when it waits for them. All zeros is idle.
 */
#pragma once

#include <pthread.h>

#include "base/vector.h"

enum {
	JOBS_WIDTH_LIMIT = 8
};

struct job {
	void (*run)(void *argument);
	void *argument;
};

struct jobs {
	VECTOR(pthread_t) threads;
	size_t width; /* 0 until jobs_width() is first called */

	pthread_mutex_t lock; /* of the rest */
	VECTOR(struct job) all;
	size_t begun;
	size_t running_threads;
};

/* How many jobs can run at once. */
size_t jobs_width(struct jobs *jobs);
/* Without a thread, the job runs in jobs_finish(). Returns false if memory ran out. */
MUST_CHECK bool jobs_add(struct jobs *jobs, void (*run)(void *argument), void *argument);
/* Returns when all have ended, and leaves them idle. */
void jobs_finish(struct jobs *jobs);
/* The same, but those that have not begun never do. */
void jobs_drop(struct jobs *jobs);
