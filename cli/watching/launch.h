/*
 * The command that `record`, `top` and `stat` launch, its exit status, and the signals that end a
 * run with or without a command. A function that returns false has printed an error.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <ringtap/command.h>

#include "cli.h"

enum {
	PATIENCE = 3000 /* milliseconds that a signal is given to take effect */
};

/* Start with `signals` at -1 and the rest zeros. */
struct launch {
	struct ringtap_command *command; /* NULL if there is none */
	const char *name;
	int signals; /* polls readable for launch_take_signal() */
	bool is_detached;
	bool has_ended;
	bool was_interrupted;
	bool saw_interrupt_key; /* the terminal sent it to the command too */
	int status;		/* this and `usage` are those of wait4() */
	struct rusage usage;
};

/*
 * Raises our scheduling priority, as rings overflow while their reader waits for a CPU. A command
 * spawned later would inherit it.
 */
void ask_for_prompt_wake_ups(void);
/* In nanoseconds. */
uint64_t monotonic_now(void);
/* Waits until `fd` is readable, for up to `timeout` milliseconds, or indefinitely for -1. */
bool is_readable(int fd, int timeout);
/*
 * Whether the terminal sent the signal. The command then got it too, and decides whether to exit.
 */
bool is_from_keyboard(const struct signalfd_siginfo *signal);
sigset_t launch_ending_signals(void);

/* Forks the command and holds it before exec, replacing any earlier one. `options` may be NULL. */
bool launch_spawn(struct launch *launch, char *const *words,
		  const struct ringtap_command_options *options);
/* The same, in a new session. Its streams that would go to a terminal go to `output`. */
bool launch_spawn_detached(struct launch *launch, char *const *words,
			   const struct ringtap_command_options *options, int output);
/*
 * Routes to `signals` the signals that end a run, and those in the 0-terminated `further`. Also
 * raises the limit on descriptors. No command inherits any of this.
 */
bool launch_heed_signals(struct launch *launch, const int *further);
/* Lets the held command exec, if there is one. Returns 0, or the status that a shell would give. */
int launch_run(struct launch *launch);

/*
 * Reads and handles one signal. Returns its number if it ends the run or is in `further`, or else
 * 0.
 */
int launch_take_signal(struct launch *launch);
/* Ends the run, and passes the signal on to the command. */
void launch_interrupt(struct launch *launch, int number);
bool launch_is_over(const struct launch *launch);
/* Waits for the command to end. Returns the status that a shell would give, or 0 without one. */
int launch_await(struct launch *launch);
void launch_release(struct launch *launch);
