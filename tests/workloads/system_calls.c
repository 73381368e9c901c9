/*
 * usage: system_calls WAY [NUMBER]
 *
 *	mixed		threads, children, signals, errors and an exec, with calls that never vary
 *	descriptors	each write's size says which file its descriptor stands for
 *	slow		NUMBER sleeps of 20 ms under dawdle(), among quick ones under hurry()
 *	takeover	a second thread runs `slow 2` in place of the program
 *	sharing		a child that shares the descriptors replaces one, which is then written to
 *	hop		NUMBER calls of lseek() on changing CPUs; each returns its own argument
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static void handler(int number)
{
	(void)number;
}

static void *ask(void *unused)
{
	for (int i = 0; i < 1000; i++)
		getppid();
	return unused;
}

static int mixed(char *self)
{
	pthread_t threads[2];
	sigset_t children;

	/* Under ptrace, even a signal that is ignored can restart a call. */
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	signal(SIGUSR1, handler);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, ask, NULL);
	for (int i = 0; i < 7; i++) {
		(void)!access("/no/such/file", R_OK);
		(void)!access("/dev/null/below", R_OK);
		raise(SIGUSR1);
	}
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < 3; i++) {
		if (!fork())
			execl(self, self, "slow", "0", (char *)NULL);
		wait(NULL);
	}
	return 3;
}

static void put(int fd, size_t size)
{
	(void)!write(fd, "0123456789", size);
}

static int descriptors(char *self)
{
	const int kept = open("kept", O_WRONLY | O_CREAT, 0600);
	const int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd = openat(folder, "brief", O_WRONLY | O_CREAT | O_CLOEXEC, 0640), ends[2];

	put(kept, 1);
	put(fd, 2);
	put(dup(fd), 2);
	dup2(kept, fd);
	put(fd, 1);
	close(fd);
	(void)!pipe(ends);
	dup2(ends[1], fd);
	put(fd, 3);
	close(ends[0] == fd ? -1 : ends[0]);
	if (!fork())
		execl(self, self, "inherit", (char *)NULL);
	wait(NULL);
	return 0;
}

/* The folder's descriptor has been closed by the exec, and a pipe gets its number. */
static int inherit(void)
{
	int ends[2];

	put(3, 1);
	(void)!pipe(ends);
	put(ends[0], 3);
	return ends[0] != 4;
}

DISTINCT static void dawdle(void)
{
	usleep(20000);
}

DISTINCT static void hurry(void)
{
	getppid();
}

static void *take_over(void *self)
{
	execl(self, self, "slow", "2", (char *)NULL);
	return NULL;
}

static int takeover(char *self)
{
	pthread_t thread;

	pthread_create(&thread, NULL, take_over, self);
	return pthread_join(thread, NULL) + 1;
}

static int replace(void *fd)
{
	close(*(int *)fd);
	return open("/dev/null", O_WRONLY) != *(int *)fd;
}

static int sharing(void)
{
	static char stack[1 << 16];
	int fd = open("first", O_WRONLY | O_CREAT, 0600);

	clone(replace, stack + sizeof(stack), CLONE_FILES | SIGCHLD, &fd);
	wait(NULL);
	put(fd, 1);
	return 0;
}

static int hop(long count)
{
	const int fd = open("/proc/self/exe", O_RDONLY);
	cpu_set_t all, one;

	sched_getaffinity(0, sizeof(all), &all);
	for (long i = 0, cpu = 0; i < count; i++) {
		lseek(fd, i, SEEK_SET);
		if (i % 50)
			continue;
		burn(0.2);
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &all));
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
	}
	return 0;
}

int main(int argc, char **argv)
{
	const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	signal(SIGPIPE, SIG_IGN);
	if (!strcmp(argv[1], "mixed"))
		return mixed(argv[0]);
	if (!strcmp(argv[1], "descriptors"))
		return descriptors(argv[0]);
	if (!strcmp(argv[1], "inherit"))
		return inherit();
	if (!strcmp(argv[1], "takeover"))
		return takeover(argv[0]);
	if (!strcmp(argv[1], "sharing"))
		return sharing();
	if (!strcmp(argv[1], "hop"))
		return hop(number);
	for (long i = 0; i < number; i++) {
		hurry();
		dawdle();
	}
	return 0;
}
