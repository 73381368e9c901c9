/* Work that lasts for a given CPU time, so that a busy machine yields as many samples. */
#pragma once

#include <time.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* A function that keeps its own name and its own frame. */
#define DISTINCT __attribute__((noipa, optimize("no-optimize-sibling-calls")))

/* These are macros so that they add no inlined frames to the stacks that tests expect. */
#define thread_milliseconds()                                                                      \
	({                                                                                         \
		struct timespec burn_now;                                                          \
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &burn_now);                                 \
		(double)burn_now.tv_sec * 1e3 + (double)burn_now.tv_nsec / 1e6;                    \
	})

/* Nearly all of the time is spent in the calling function itself. */
#define burn(milliseconds)                                                                         \
	({                                                                                         \
		double burn_end = thread_milliseconds() + (milliseconds);                          \
		unsigned long burn_value = 3;                                                      \
		while (thread_milliseconds() < burn_end) {                                         \
			for (int burn_step = 0; burn_step < 200000; burn_step++) {                 \
				burn_value *= burn_value;                                          \
				__asm__ volatile("" : "+r"(burn_value));                           \
			}                                                                          \
		}                                                                                  \
	})

/* Work of so many steps, which calls nothing. */
#define take_steps(count)                                                                          \
	for (long burn_step = (count); burn_step > 0; burn_step--)                                 \
	__asm__ volatile("")
