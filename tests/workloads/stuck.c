/*
 * stuck [fork]: threads that never wake. It prints "stuck" once all of them are about to block.
 *
 * The main thread reads its input in main > listen_to_input, and ends when that does. A thread
 * named "deadlocked" takes one mutex twice in take_twice. With `fork`, a child named "worker" spins
 * in serve.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "burn.h"

static sem_t started;

DISTINCT static void take_twice(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	sem_post(&started);
	pthread_mutex_lock(&mutex);
}

DISTINCT static void *deadlock(void *unused)
{
	pthread_setname_np(pthread_self(), "deadlocked");
	take_twice();
	return unused;
}

DISTINCT static void serve(void)
{
	prctl(PR_SET_NAME, "worker");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	burn(60000);
}

DISTINCT static void listen_to_input(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
}

DISTINCT int main(int argc, char **argv)
{
	pthread_t thread;

	(void)argv;
	/* Where Yama restricts ptrace, this lets the same user read where the threads stand. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (argc > 1 && !fork()) {
		serve();
		return 0;
	}
	if (sem_init(&started, 0, 0) || pthread_create(&thread, NULL, deadlock, NULL))
		return 2;
	sem_wait(&started);
	puts("stuck");
	fflush(stdout);
	listen_to_input();
	return 0;
}
