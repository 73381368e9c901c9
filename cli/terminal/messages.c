/* The command's messages on stderr. */
#include <stdarg.h>
#include <stdlib.h>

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

bool failed(struct ringtap_error *error)
{
	if (!error)
		return false;
	say("%s", ringtap_error_message(error));
	if (ringtap_error_advice(error))
		say("%s", ringtap_error_advice(error));
	ringtap_error_free(error);
	return true;
}

void say_logged(void *context, enum ringtap_log_level level, const char *message)
{
	(void)context;
	say("%s%s", level == RINGTAP_LOG_WARNING ? "warning: " : "", message);
}
