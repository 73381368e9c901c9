#include "watching/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "terminal/descriptors.h"

enum {
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128
};

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static const int changed_signals[] = { SIGCHLD, SIGPIPE, SIGXFSZ };

/*
 * The state that a launched command inherits. It is global because a fork handler takes no
 * argument.
 */
static struct {
	sigset_t mask;
	sighandler_t handlers[COUNT_OF(changed_signals)];
	struct rlimit files;
	int detached_output;
} inheritance = { .detached_output = -1 };

void ask_for_prompt_wake_ups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes;

	setpriority(PRIO_PROCESS, 0, -20);
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) || attributes.policy)
		return;
	/*
	 * Since Linux 6.12 a short time slice also gives prompt wake-ups, and needs no privilege.
	 */
	attributes.runtime = 500 * 1000;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

uint64_t monotonic_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool is_readable(int fd, int timeout)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout) > 0;
}

bool is_from_keyboard(const struct signalfd_siginfo *signal)
{
	return signal->ssi_code == SI_KERNEL && signal->ssi_signo != SIGHUP;
}

static void restore_in_child(void)
{
	for (size_t i = 0; i < COUNT_OF(changed_signals); i++)
		signal(changed_signals[i], inheritance.handlers[i]);
	setrlimit(RLIMIT_NOFILE, &inheritance.files);
	sigprocmask(SIG_SETMASK, &inheritance.mask, NULL);
}

static void detach_in_child(void)
{
	if (inheritance.detached_output < 0)
		return;
	/* A new session also cuts the command off from /dev/tty. */
	setsid();
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(inheritance.detached_output, fd);
}

bool launch_spawn(struct launch *launch, char *const *words,
		  const struct ringtap_command_options *options)
{
	ringtap_command_free(launch->command);
	*launch = (struct launch){ .name = words[0], .signals = launch->signals };
	return !failed(ringtap_command_spawn(words, options, &launch->command));
}

bool launch_spawn_detached(struct launch *launch, char *const *words,
			   const struct ringtap_command_options *options, int output)
{
	if (pthread_atfork(NULL, NULL, detach_in_child)) {
		say("out of memory");
		return false;
	}
	inheritance.detached_output = output;
	launch->is_detached = launch_spawn(launch, words, options);
	inheritance.detached_output = -1;
	return launch->is_detached;
}

sigset_t launch_ending_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaddset(&signals, ending_signals[i]);
	/* A blocked signal arrives even if it is ignored, which would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&signals, SIGHUP);
	return signals;
}

bool launch_heed_signals(struct launch *launch, const int *further)
{
	sigset_t signals = launch_ending_signals();

	sigaddset(&signals, SIGCHLD);
	for (; *further; further++)
		sigaddset(&signals, *further);
	sigprocmask(SIG_BLOCK, &signals, &inheritance.mask);
	for (size_t i = 0; i < COUNT_OF(changed_signals); i++)
		inheritance.handlers[i] = signal(changed_signals[i],
						 changed_signals[i] == SIGCHLD ? SIG_DFL : SIG_IGN);
	inheritance.files = allow_all_descriptors();
	if (!(errno = pthread_atfork(NULL, NULL, restore_in_child)))
		launch->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (launch->signals < 0)
		say("cannot get ready for signals: %s", strerror(errno));
	return launch->signals >= 0;
}

int launch_run(struct launch *launch)
{
	struct ringtap_error *error = launch->command ? ringtap_command_run(launch->command) : NULL;
	bool is_missing = error && ringtap_error_code(error) == RINGTAP_ERROR_NOT_FOUND;

	if (!failed(error))
		return 0;
	return is_missing ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static bool is_running(const struct launch *launch)
{
	return launch->command && !launch->has_ended;
}

void launch_interrupt(struct launch *launch, int number)
{
	launch->was_interrupted = true;
	if (!is_running(launch))
		return;
	pid_t pid = ringtap_command_pid(launch->command);

	kill(launch->is_detached ? -pid : pid, number);
}

static bool ends_run(int number)
{
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		if (ending_signals[i] == number)
			return true;
	return false;
}

int launch_take_signal(struct launch *launch)
{
	struct signalfd_siginfo signal;

	if (read(launch->signals, &signal, sizeof(signal)) != sizeof(signal))
		return 0;
	int number = (int)signal.ssi_signo;

	if (number == SIGCHLD) {
		if (is_running(launch))
			launch->has_ended = wait4(ringtap_command_pid(launch->command),
						  &launch->status, WNOHANG, &launch->usage) > 0;
		return 0;
	}
	if (!ends_run(number))
		return number;
	if (is_running(launch) && !launch->is_detached && is_from_keyboard(&signal)) {
		launch->saw_interrupt_key = true;
		return 0;
	}
	launch_interrupt(launch, number);
	return number;
}

bool launch_is_over(const struct launch *launch)
{
	return launch->has_ended || launch->was_interrupted;
}

int launch_await(struct launch *launch)
{
	for (bool may_leave = false; is_running(launch);) {
		if (!is_readable(launch->signals,
				 launch->was_interrupted && !may_leave ? PATIENCE : -1)) {
			say("%s (process %d) has not ended on the signal: waiting for it",
			    launch->name, ringtap_command_pid(launch->command));
			say("signal ringtap again to leave it running");
			may_leave = true;
			continue;
		}
		int number = launch_take_signal(launch);

		if (may_leave && ends_run(number))
			return STATUS_SIGNALLED + number;
	}
	return WIFSIGNALED(launch->status) ? STATUS_SIGNALLED + WTERMSIG(launch->status)
					   : WEXITSTATUS(launch->status);
}

void launch_release(struct launch *launch)
{
	ringtap_command_free(launch->command);
	if (launch->signals >= 0)
		close(launch->signals);
}
