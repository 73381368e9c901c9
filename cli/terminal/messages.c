/* The command's messages on stderr. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "terminal/options.h"
#include "terminal/progress.h"
#include "terminal/text.h"

void (*before_saying)(void);

void say(const char *format, ...)
{
	va_list arguments;
	char *message;

	va_start(arguments, format);
	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	va_end(arguments);

	char *line = message ? text_printable(message) : NULL;

	if (before_saying)
		before_saying();
	flockfile(stderr);
	progress_erase();
	/* In one write, because a recorded command shares this stream. */
	fprintf(stderr, "ringtap: %s\n", line ? line : "out of memory");
	funlockfile(stderr);
	free(line);
	free(message);
}

bool refuse(const char *what, const char *cure)
{
	say("%s", what);
	say("%s", cure);
	return false;
}

static void say_from_library(const char *prefix, const char *text)
{
	char *named = name_flags_for_options(text);

	say("%s%s", prefix, named ?: text);
	free(named);
}

bool failed_for(const char *flag, struct ringtap_error *error)
{
	if (!error)
		return false;
	say("%s%s%s", flag, *flag ? ": " : "", ringtap_error_message(error));
	if (ringtap_error_advice(error))
		say_from_library("", ringtap_error_advice(error));
	ringtap_error_free(error);
	return true;
}

bool failed(struct ringtap_error *error)
{
	return failed_for("", error);
}

void say_logged(void *context, enum ringtap_log_level level, const char *message)
{
	(void)context;
	say_from_library(level == RINGTAP_LOG_WARNING ? "warning: " : "", message);
}

bool output_arrived(void)
{
	int cause = fflush(stdout) ? errno : 0;

	if (!ferror(stdout) || cause == EPIPE)
		return true;
	say("cannot write the output: %s", cause ? strerror(cause) : "a part of it was refused");
	say("check that the place it is sent to is open and has room");
	return false;
}
