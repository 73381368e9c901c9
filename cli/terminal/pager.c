/* The text is collected in memory first, so that it is not lost if the pager cannot start. */
#include "terminal/pager.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	SHELL_CANNOT_RUN = 126,
	SHELL_CANNOT_FIND = 127
};

static bool is_capable_terminal(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && terminal && *terminal && strcmp(terminal, "dumb") != 0;
}

bool output_has_colour(void)
{
	const char *refusal = getenv("NO_COLOR");

	return is_capable_terminal() && !(refusal && *refusal);
}

static const char *pager_command(void)
{
	const char *command = getenv("PAGER");

	return command ? command : "command -v less >/dev/null || exit 127; exec less -FX";
}

int pager_collect(void)
{
	if (!is_capable_terminal() || !*pager_command())
		return -1;

	int text = memfd_create("report", MFD_CLOEXEC);

	if (text < 0)
		return -1;

	int terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	fflush(stdout);
	if (terminal >= 0)
		dup2(text, STDOUT_FILENO);
	close(text);
	return terminal;
}

/* less must pass colours on. Unless told otherwise, it also quits if one screen is enough. */
static void configure_less(void)
{
	const char *theirs = getenv("LESS");
	char *options;

	if (asprintf(&options, "-R %s", theirs ? theirs : "-FX") < 0)
		return;
	setenv("LESS", options, true);
	free(options);
}

static bool run_pager(int text)
{
	char *arguments[] = { "sh", "-c", (char *)pager_command(), NULL };
	posix_spawn_file_actions_t actions;
	pid_t pager;
	int status = 0;

	if (posix_spawn_file_actions_init(&actions))
		return false;

	bool started = !posix_spawn_file_actions_adddup2(&actions, text, STDIN_FILENO) &&
		       !posix_spawn(&pager, "/bin/sh", &actions, NULL, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (!started)
		return false;
	/*
	 * Leave Ctrl-C to the pager: if we exited first, it would share the terminal with the
	 * shell.
	 */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	waitpid(pager, &status, 0);
	return !WIFEXITED(status) || (WEXITSTATUS(status) != SHELL_CANNOT_RUN &&
				      WEXITSTATUS(status) != SHELL_CANNOT_FIND);
}

static void print_directly(int text)
{
	char piece[4096];
	off_t offset = 0;

	for (ssize_t size; (size = pread(text, piece, sizeof(piece), offset)) > 0; offset += size)
		fwrite(piece, 1, (size_t)size, stdout);
}

void pager_show(int terminal)
{
	if (terminal < 0)
		return;
	fflush(stdout);

	int text = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	dup2(terminal, STDOUT_FILENO);
	close(terminal);
	if (text < 0) {
		say("cannot start the pager: too many files are open");
		say("give --no-pager");
		return;
	}
	configure_less();
	if (lseek(text, 0, SEEK_END) > 0 && !lseek(text, 0, SEEK_SET) && !run_pager(text))
		print_directly(text);
	close(text);
}
