#include "base/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

/* glibc reserves over 100 MB of addresses for a thread's heap, which the work itself may need. */
#define ADDRESSES_PER_THREAD (512 * MIB)

struct ringtap_error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
				   void *argument)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure)
		return error_advise(error_system(failure, "cannot start a thread"),
				    "raise the limit on processes (ulimit -u)");
	pthread_setname_np(*thread, name);
	return NULL;
}

size_t thread_budget(void)
{
	struct rlimit addresses = { RLIM_INFINITY, RLIM_INFINITY };
	cpu_set_t cpus;
	/* The call fails where there are more CPUs than the set holds. */
	const int count =
		sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);

	getrlimit(RLIMIT_AS, &addresses);
	return (size_t)MIN((uint64_t)count, MAX(addresses.rlim_cur / ADDRESSES_PER_THREAD, 1));
}
