#include <fcntl.h>
#include <ringtap/command.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/options.h"
#include "target/user.h"

enum {
	STATUS_NEVER_RAN = 127
};

struct failure {
	int cause;
	int is_of_user; /* changing the user failed, and not exec() */
};

struct ringtap_command {
	pid_t pid;
	int channel; /* -1 once it runs */
	char name[];
};

/*
 * The child waits for a byte from the parent. The channel closes on exec, or carries a failure.
 */
__attribute__((noreturn)) static void
wait_and_execute(char *const *argv, int channel, const struct ringtap_command_options *options,
		 const struct user *user)
{
	char go;

	if (file_read(channel, &go, 1) == 1) {
		if (options->stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		struct failure failure = { .is_of_user = options->user && !user_become(user) };

		if (!failure.is_of_user)
			execvpe(argv[0], argv, options->user ? user->environment.items : environ);
		failure.cause = errno;
		send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	}
	_exit(STATUS_NEVER_RAN);
}

struct ringtap_error *ringtap_command_spawn(char *const *argv,
					    const struct ringtap_command_options *given,
					    struct ringtap_command **result)
{
	struct ringtap_command_options options;
	struct ringtap_error *error = options_import(&options, given);
	AUTO(user_release) struct user user = { 0 };
	int channel[2];

	if (error || (options.user && (error = user_prepare(&user, options.user))))
		return error;
	if (!argv[0])
		return error_new(RINGTAP_ERROR_INVALID, "there is no command to run");
	size_t name_size = strlen(argv[0]) + 1;
	AUTO_FREE struct ringtap_command *command = malloc(sizeof(*command) + name_size);

	if (!command)
		return error_no_memory();
	memcpy(command->name, argv[0], name_size);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return error_system(errno, "cannot start %s", argv[0]);
	AUTO_CLOSE int ours = channel[0];
	AUTO_CLOSE int theirs = channel[1];

	if ((command->pid = fork()) < 0)
		return error_advise(error_system(errno, "cannot start %s", argv[0]),
				    "raise the limit on processes (ulimit -u)");
	if (!command->pid) {
		close(ours);
		wait_and_execute(argv, theirs, &options, &user);
	}
	command->channel = take_descriptor(&ours);
	*result = take(command);
	return NULL;
}

struct ringtap_error *ringtap_command_run(struct ringtap_command *command)
{
	struct failure failure;

	if (command->channel < 0)
		return error_new(RINGTAP_ERROR_INVALID, "%s runs already", command->name);
	if (send(command->channel, "", 1, MSG_NOSIGNAL) < 0)
		return error_system(errno, "%s was ended before it could run", command->name);
	if (file_read(command->channel, &failure, sizeof(failure)) != sizeof(failure)) {
		release_descriptor(&command->channel);
		return NULL;
	}
	if (failure.is_of_user)
		return error_advise(
			error_system(failure.cause, "cannot change the user for %s", command->name),
			"that takes CAP_SETUID and CAP_SETGID, and a user that exists in this namespace");
	return error_advise(
		error_system(failure.cause, "cannot run %s", command->name),
		failure.cause == ENOENT
			? "check the name and PATH; a program in this folder needs ./ in front"
			: "check that it is a program, and that you may execute it");
}

int32_t ringtap_command_pid(const struct ringtap_command *command)
{
	return command->pid;
}

void ringtap_command_free(struct ringtap_command *command)
{
	if (command && command->channel >= 0) {
		shutdown(command->channel, SHUT_RDWR);
		close(command->channel);
		while (waitpid(command->pid, NULL, 0) < 0 && errno == EINTR)
			;
	}
	free(command);
}
