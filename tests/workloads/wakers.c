/*
 * usage: wakers pipe|mutex|deadlock
 *
 * Two threads take 20 turns. The second is called "sleeper", and the first acts only once that one
 * sleeps. With `pipe`, rouse() wakes it. With `mutex`, it waits in want() for `gate`, which the
 * first then holds for 5 ms more. With `deadlock`, the program ends on a line of input, and the
 * second thread never gets `gate`.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

enum {
	TURNS = 20
};

pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_int sleeper, begun, offered, done;
static int ends[2];

DISTINCT static void want(void)
{
	pthread_mutex_lock(&gate);
	pthread_mutex_unlock(&gate);
}

DISTINCT static void rouse(void)
{
	(void)!write(ends[1], "", 1);
}

static void *sleep_often(void *uses_pipe)
{
	pthread_setname_np(pthread_self(), "sleeper");
	sleeper = gettid();
	for (int turn = 1; turn <= TURNS; turn++) {
		while (offered < turn)
			sched_yield();
		begun = turn;
		if (uses_pipe)
			(void)!read(ends[0], &(char){ 0 }, 1);
		else
			want();
		done = turn;
	}
	return NULL;
}

/* The file says "running" until the thread is off its CPU. */
static void await_sleep(int turn)
{
	char path[64], text[256] = "running";

	while (begun < turn)
		sched_yield();
	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", sleeper);
	while (text[0] == 'r' || text[0] == '-') {
		const int fd = open(path, O_RDONLY);

		sched_yield();
		if (read(fd, text, sizeof(text)) <= 0)
			text[0] = 0;
		close(fd);
	}
}

int main(int argc, char **argv)
{
	const int uses_pipe = argc > 1 && !strcmp(argv[1], "pipe");
	pthread_t thread;

	(void)!pipe(ends);
	pthread_create(&thread, NULL, sleep_often, uses_pipe ? ends : NULL);
	for (int turn = 1; turn <= TURNS; turn++) {
		pthread_mutex_lock(&gate);
		offered = turn;
		await_sleep(turn);
		if (!strcmp(argv[1], "deadlock")) {
			(void)!write(STDOUT_FILENO, "stuck\n", 6);
			return getchar() == EOF;
		}
		if (uses_pipe)
			rouse();
		else
			usleep(5000);
		pthread_mutex_unlock(&gate);
		while (done < turn)
			sched_yield();
	}
	return pthread_join(thread, NULL);
}
