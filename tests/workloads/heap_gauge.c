/*
 * For LD_PRELOAD: tells how many bytes the program has allocated and not freed. It answers each
 * byte on the socket $HEAP_GAUGE with one 64-bit count. The program's children are left alone.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static int gauge;
static size_t (*sanitizer_bytes)(void);

static uint64_t allocated_bytes(void)
{
	if (sanitizer_bytes)
		return sanitizer_bytes();

	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void *answer(void *unused)
{
	char question;

	while (read(gauge, &question, 1) == 1) {
		uint64_t bytes = allocated_bytes();

		if (write(gauge, &bytes, sizeof(bytes)) < 0)
			break;
	}
	return unused;
}

__attribute__((constructor)) static void start_gauge(void)
{
	const char *descriptor = getenv("HEAP_GAUGE");
	sigset_t all, before;
	pthread_t thread;

	if (!descriptor)
		abort();
	gauge = atoi(descriptor);
	fcntl(gauge, F_SETFD, FD_CLOEXEC);
	unsetenv("LD_PRELOAD");
	sanitizer_bytes = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");

	/* The thread must take none of the program's signals. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, answer, NULL) || pthread_detach(thread))
		abort();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
