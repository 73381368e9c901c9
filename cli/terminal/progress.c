#include "terminal/progress.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	SECOND = 1000000000,
	TICK = SECOND / 5
};

static struct {
	bool is_running;
	pthread_t thread;
	sem_t stop;
	_Atomic uint64_t position;
	_Atomic uint64_t size;
	atomic_bool is_naming;
	bool is_drawn; /* under stderr's lock */
} progress;

static void draw(void)
{
	uint64_t position = progress.position;
	uint64_t size = progress.size;
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	if (foreground > 0 && foreground != getpgrp())
		return;
	flockfile(stderr);
	if (progress.is_naming)
		fputs("\rNaming functions\033[K", stderr);
	else if (size && position <= size)
		fprintf(stderr, "\rReading: %s of %s\033[K", figure_share(position, size).text,
			figure_bytes(size).text);
	else
		fprintf(stderr, "\rReading: %s\033[K", figure_bytes(position).text);
	progress.is_drawn = true;
	funlockfile(stderr);
}

static void *draw_until_stopped(void *unused)
{
	for (long wait = SECOND;; wait = TICK) {
		struct timespec until;

		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec += (until.tv_nsec + wait) / SECOND;
		until.tv_nsec = (until.tv_nsec + wait) % SECOND;
		if (!sem_timedwait(&progress.stop, &until))
			return unused;
		draw();
	}
}

void progress_start(void)
{
	const char *terminal = getenv("TERM");

	if (!progress.is_running && isatty(STDERR_FILENO) &&
	    !(terminal && !strcmp(terminal, "dumb")))
		progress.is_running =
			!sem_init(&progress.stop, 0, 0) &&
			!pthread_create(&progress.thread, NULL, draw_until_stopped, NULL);
}

void progress_set(uint64_t position, uint64_t size)
{
	atomic_store_explicit(&progress.position, position, memory_order_relaxed);
	atomic_store_explicit(&progress.size, size, memory_order_relaxed);
}

void progress_set_naming(void)
{
	progress.is_naming = true;
}

void progress_erase(void)
{
	if (progress.is_drawn)
		fputs("\r\033[K", stderr);
	progress.is_drawn = false;
}

void progress_stop(void)
{
	if (!progress.is_running)
		return;
	sem_post(&progress.stop);
	pthread_join(progress.thread, NULL);
	sem_destroy(&progress.stop);
	progress.is_running = false;
	progress_erase();
}

void progress_yield_to_output(void)
{
	struct stat status;

	if (fstat(STDOUT_FILENO, &status) || !S_ISREG(status.st_mode))
		progress_stop();
}
