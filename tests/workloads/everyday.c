/*
 * What programs ask of a C library, in main() and in a thread: each way calls into the library, or
 * is called by it. The last way ends the program from a loop that never returns.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#ifndef MILLISECONDS
#define MILLISECONDS 25
#endif

#define WAY(name, step)                                                                            \
	DISTINCT static void name(void)                                                            \
	{                                                                                          \
		for (double end = thread_milliseconds() + MILLISECONDS;                            \
		     thread_milliseconds() < end;)                                                 \
			for (int i = 0; i < 20; i++)                                               \
				(step);                                                            \
	}

static _Thread_local char text[256];
static _Thread_local void *volatile block;

DISTINCT static int compare(const void *a, const void *b)
{
	take_steps(100);
	return *(const char *)a - *(const char *)b;
}

DISTINCT static void handler(int number)
{
	take_steps(5000 + number);
}

WAY(printing, snprintf(text, sizeof(text), "%d %s %f", i, "text", i / 3.0))
WAY(sorting, qsort(text, 64, 1, compare))
WAY(allocating, free(block = calloc(100 << i % 8, 1)))
WAY(signalling, raise(SIGUSR1))
WAY(calling_the_kernel, getppid())

DISTINCT static void *all_ways(void *unused)
{
	printing();
	sorting();
	allocating();
	signalling();
	calling_the_kernel();
	return unused;
}

DISTINCT static void for_ever(void)
{
	for (const double end = thread_milliseconds() + MILLISECONDS;;) {
		take_steps(10000);
		if (thread_milliseconds() > end)
			exit(0);
	}
}

int main(void)
{
	pthread_t thread;

	signal(SIGUSR1, handler);
	pthread_create(&thread, NULL, all_ways, NULL);
	all_ways(NULL);
	pthread_join(thread, NULL);
	for_ever();
}
