#include "record/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "flags/flags.h"
#include "terminal/sudo.h"

bool descriptor_claim(const char *flag, const char *text, bool is_written, int *fd)
{
	uint64_t number;

	if (!parse_count(flag, text, 0, INT_MAX, &number))
		return false;
	*fd = (int)number;
	int mode = fcntl(*fd, F_GETFL);

	if (mode < 0 || (mode & O_ACCMODE) == (is_written ? O_RDONLY : O_WRONLY)) {
		say("%s: descriptor %d is not open for %s", flag, *fd,
		    is_written ? "writing" : "reading");
		say("open it in the shell, as in: %d<>FIFO", *fd);
		return false;
	}
	if (*fd > STDERR_FILENO)
		fcntl(*fd, F_SETFD, FD_CLOEXEC);
	return true;
}

/* With O_RDWR, opening a FIFO does not wait for a peer, and reading never gives end of file. */
static bool open_fifo(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status))
		say("--control: cannot open %s: %s", path, strerror(errno));
	else if (!S_ISFIFO(status.st_mode))
		say("--control: cannot open %s: it is not a FIFO", path);
	else if (failed(ringtap_file_open(path, RINGTAP_FILE_FIFO, sudo_owner(), fd)))
		return false;
	else if (!fstat(*fd, &status) && S_ISFIFO(status.st_mode))
		return true;
	say("make one with mkfifo");
	return false;
}

bool control_open(struct control *control, const char *text)
{
	char copy[2 * PATH_MAX], *rest = copy;

	snprintf(copy, sizeof(copy), "%s", text);
	const char *kind = strsep(&rest, ":"), *first = strsep(&rest, ",");

	if (first && strcmp(kind, "fd") == 0)
		return descriptor_claim("--control", first, false, &control->commands) &&
		       (!rest || descriptor_claim("--control", rest, true, &control->answers));
	if (first && strcmp(kind, "fifo") == 0)
		return open_fifo(first, &control->commands) &&
		       (!rest || open_fifo(rest, &control->answers));
	say("--control: '%s' names no channel", text);
	say("write fifo:COMMANDS[,ANSWERS] or fd:COMMANDS[,ANSWERS]");
	return false;
}

void control_read(struct control *control)
{
	control->length -= control->taken;
	memmove(control->pending, control->pending + control->taken, control->length);
	control->taken = 0;
	/* The buffer is full, and no valid command is that long. */
	if (control->length == sizeof(control->pending) - 1)
		control->length = 0;
	ssize_t got = read(control->commands, control->pending + control->length,
			   sizeof(control->pending) - 1 - control->length);

	if (got > 0) {
		control->length += (size_t)got;
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		control->pending[control->length++] = '\n';
		control->commands = -1;
	}
}

char *control_next(struct control *control)
{
	char *line = control->pending + control->taken;

	for (size_t at = control->taken; at < control->length; at++) {
		if (control->pending[at] == '\n' || !control->pending[at]) {
			control->pending[at] = '\0';
			control->taken = at + 1;
			return line;
		}
	}
	return NULL;
}

/* Like perf, this sends the NUL too. It must not block draining if nobody reads the answer. */
void control_acknowledge(const struct control *control)
{
	struct pollfd room = { .fd = control->answers, .events = POLLOUT };

	if (control->answers >= 0 && poll(&room, 1, 0) == 1 &&
	    write(control->answers, "ack\n", sizeof("ack\n")) < 0)
		say("--control: cannot acknowledge: %s", strerror(errno));
}
