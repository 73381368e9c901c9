/* The library's own threads, and its clocks. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "base/error.h"

/* Starts a thread with every signal blocked, so that signals go to the program's own threads. */
MUST_CHECK struct ringtap_error *thread_start(pthread_t *thread, const char *name,
					      void *(*run)(void *), void *argument);

/* How many threads are worth having at work, the caller's among them. */
size_t thread_budget(void);

static inline uint64_t clock_now(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}
