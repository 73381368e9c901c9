#include "libperf/core.h"

#include <perf/core.h>

/* Global, because libperf's API has no handle to keep it in. */
static _Atomic libperf_print_fn_t printer;

void libperf_init(libperf_print_fn_t print)
{
	printer = print;
}

PRINTF_LIKE(1) static void warn(const char *format, ...)
{
	libperf_print_fn_t print = printer;
	va_list arguments;

	if (!print)
		return;
	va_start(arguments, format);
	print(LIBPERF_WARN, format, arguments);
	va_end(arguments);
}

void report_failure(struct ringtap_error *error)
{
	const char *advice = ringtap_error_advice(error);
	int cause = ringtap_error_errno(error);

	warn("libperf: %s\n", ringtap_error_message(error));
	if (advice)
		warn("libperf: %s\n", advice);
	ringtap_error_free(error);
	errno = cause ?: EINVAL;
}
