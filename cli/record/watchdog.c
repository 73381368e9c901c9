/* Lets a signal end a recording whose pipe has stalled. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/record.h"

__attribute__((noreturn)) static void abandon_pipe(const struct record_run *run,
						   const struct signalfd_siginfo *signal)
{
	siginfo_t child;
	int pid = run->launch.command ? ringtap_command_pid(run->launch.command) : 0;

	/* Once the command has been reaped, its pid may have been reused. */
	if (pid && !is_from_keyboard(signal) &&
	    !waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT))
		kill(pid, (int)signal->ssi_signo);
	say("the pipe has not taken the rest of the recording, which is given up");
	say("keep its reader running, or write to a file with -o");
	_exit(STATUS_RECORD_FAILED);
}

/*
 * Watches for signals without consuming them. One that stays pending shows that the main thread is
 * stuck.
 */
static void *watch(void *argument)
{
	const struct record_run *run = argument;
	const struct record_watchdog *watchdog = &run->watchdog;
	struct pollfd ready[] = { { .fd = watchdog->signals, .events = POLLIN },
				  { .fd = watchdog->dismissal, .events = POLLIN } };
	struct signalfd_siginfo signal;

	for (;;) {
		poll(ready, COUNT_OF(ready), -1);
		for (int waited = 0; is_readable(watchdog->signals, 0); waited += 100) {
			if (is_readable(watchdog->dismissal, 100))
				return NULL;
			if (waited >= PATIENCE &&
			    read(watchdog->signals, &signal, sizeof(signal)) == sizeof(signal))
				abandon_pipe(run, &signal);
		}
		if (ready[1].revents)
			return NULL;
	}
}

/* Only pipes and sockets can stall. A file is always finished, however long that takes. */
static bool can_stall(const char *path)
{
	struct stat status;

	return !(strcmp(path, "-") ? stat(path, &status) : fstat(STDOUT_FILENO, &status)) &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool record_start_watchdog(struct record_run *run)
{
	struct record_watchdog *watchdog = &run->watchdog;
	sigset_t endings = launch_ending_signals();

	if (!can_stall(run->request->recorder.path))
		return true;
	if ((watchdog->signals = signalfd(-1, &endings, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
	    (watchdog->dismissal = eventfd(0, EFD_CLOEXEC)) < 0)
		return false;
	errno = pthread_create(&watchdog->thread, NULL, watch, run);
	return watchdog->is_running = !errno;
}

void record_dismiss_watchdog(struct record_run *run)
{
	struct record_watchdog *watchdog = &run->watchdog;

	if (!watchdog->is_running)
		return;
	eventfd_write(watchdog->dismissal, 1);
	pthread_join(watchdog->thread, NULL);
	close(watchdog->signals);
	close(watchdog->dismissal);
	watchdog->is_running = false;
}
