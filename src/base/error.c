#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

struct ringtap_error {
	enum ringtap_error_kind code;
	int number;
	char *message;
	char *advice;
};

/* The out-of-memory error, which needs no allocation. It is never changed or freed. */
static const struct ringtap_error no_memory = {
	.code = RINGTAP_ERROR_NO_MEMORY,
	.number = ENOMEM,
	.message = "out of memory",
	.advice = "free some memory, or raise the limit (ulimit -v)",
};

struct ringtap_error *error_no_memory(void)
{
	return (struct ringtap_error *)&no_memory;
}

__attribute__((format(printf, 2, 0))) static struct ringtap_error *
error_format(enum ringtap_error_kind code, const char *format, va_list arguments)
{
	AUTO_FREE struct ringtap_error *error = calloc(1, sizeof(*error));

	if (!error || vasprintf(&error->message, format, arguments) < 0)
		return error_no_memory();
	error->code = code;
	return take(error);
}

struct ringtap_error *error_new(enum ringtap_error_kind code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct ringtap_error *error = error_format(code, format, arguments);

	va_end(arguments);
	return error;
}

static enum ringtap_error_kind code_of_errno(int number)
{
	switch (number) {
	case ENOMEM:
		return RINGTAP_ERROR_NO_MEMORY;
	case EACCES:
	case EPERM:
		return RINGTAP_ERROR_PERMISSION;
	case ENOENT:
	case ESRCH:
		return RINGTAP_ERROR_NOT_FOUND;
	case ENOSYS:
	case EOPNOTSUPP:
		return RINGTAP_ERROR_UNSUPPORTED;
	default:
		return RINGTAP_ERROR_SYSTEM;
	}
}

struct ringtap_error *error_system(int number, const char *format, ...)
{
	va_list arguments;
	char reason[128];

	va_start(arguments, format);
	struct ringtap_error *what = error_format(RINGTAP_ERROR_SYSTEM, format, arguments);

	va_end(arguments);
	if (what == &no_memory)
		return what;
	struct ringtap_error *error = error_new(code_of_errno(number), "%s: %s", what->message,
						strerror_r(number, reason, sizeof(reason)));

	ringtap_error_free(what);
	if (error != &no_memory)
		error->number = number;
	if (number == ENOMEM)
		return error_advise(error, "%s", no_memory.advice);
	if (number == EMFILE)
		return error_advise(error, "raise the limit on open files (ulimit -n)");
	return error;
}

struct ringtap_error *error_advise(struct ringtap_error *error, const char *format, ...)
{
	va_list arguments;
	char *advice;

	if (error == &no_memory)
		return error;
	va_start(arguments, format);
	if (vasprintf(&advice, format, arguments) >= 0) {
		free(error->advice);
		error->advice = advice;
	}
	va_end(arguments);
	return error;
}

struct ringtap_error *error_first(struct ringtap_error *first, struct ringtap_error *second)
{
	if (!first)
		return second;
	ringtap_error_free(second);
	return first;
}

enum ringtap_error_kind ringtap_error_code(const struct ringtap_error *error)
{
	return error->code;
}

int ringtap_error_errno(const struct ringtap_error *error)
{
	return error->number;
}

const char *ringtap_error_message(const struct ringtap_error *error)
{
	return error->message;
}

const char *ringtap_error_advice(const struct ringtap_error *error)
{
	return error->advice;
}

void ringtap_error_free(struct ringtap_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->message);
	free(error->advice);
	free(error);
}

__attribute__((format(printf, 3, 0))) static void
log_line(const struct log *log, enum ringtap_log_level level, const char *format, va_list arguments)
{
	char line[1024];

	if (!log->write)
		return;
	vsnprintf(line, sizeof(line), format, arguments);
	log->write(log->context, level, line);
}

void log_warning(const struct log *log, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_line(log, RINGTAP_LOG_WARNING, format, arguments);
	va_end(arguments);
}

void log_notice(const struct log *log, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_line(log, RINGTAP_LOG_NOTICE, format, arguments);
	va_end(arguments);
}
