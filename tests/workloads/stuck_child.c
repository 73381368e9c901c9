/* A library to preload. A process's first two children sleep for ever, as if at a lock. */
#include <pthread.h>
#include <unistd.h>

static int forks;

static void count(void)
{
	forks++;
}

static void get_stuck(void)
{
	while (forks <= 2)
		pause();
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(count, NULL, get_stuck);
}
