/*
 * brief MODE: threads whose time is easy to miss. It prints the true milliseconds that MODE is
 * about.
 *
 *   threads   2000 threads in turn, each far shorter than a period. Prints the process's CPU time.
 *   starved   Sleeps briefly, over and over, as a batch job beside a child that spins. Prints its
 *             time on the run queue.
 *   freeze    Says "busy", and switches rapidly until its input has a line. Then it says "frozen",
 *             and blocks in freeze() until the next. Prints nothing more.
 */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "burn.h"

static void *request(void *unused)
{
	for (volatile int step = 0; step < 10000; step++)
		;
	return unused;
}

static void run_threads(void)
{
	struct timespec used;
	pthread_t thread;

	for (int i = 0; i < 2000; i++)
		if (pthread_create(&thread, NULL, request, NULL) || pthread_join(thread, NULL))
			exit(1);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	printf("%f\n", (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6);
}

static double milliseconds_queued(void)
{
	FILE *times = fopen("/proc/thread-self/schedstat", "r");
	char line[128];

	if (!times || !fgets(line, sizeof(line), times))
		exit(1);
	fclose(times);
	return strtod(strchr(line, ' '), NULL) / 1e6;
}

static void starve(void)
{
	const double before = milliseconds_queued();
	pid_t rival = fork();

	if (!rival) {
		prctl(PR_SET_NAME, "rival");
		burn(60000);
		exit(0);
	}
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	for (int i = 0; i < 100; i++)
		usleep(100);
	printf("%f\n", milliseconds_queued() - before);
	kill(rival, SIGKILL);
}

DISTINCT static void freeze(void)
{
	puts("frozen");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "threads")) {
		run_threads();
	} else if (!strcmp(argv[1], "starved")) {
		starve();
	} else {
		puts("busy");
		fflush(stdout);
		while (!poll(&(struct pollfd){ .events = POLLIN }, 1, 0))
			usleep(10);
		getchar();
		freeze();
	}
	return 0;
}
