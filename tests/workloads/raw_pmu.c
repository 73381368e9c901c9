/*
 * A library for LD_PRELOAD that stands in for a core's PMU. Its one event is the raw code
 * $RAW_CONFIG, which counts as cpu-clock does. With $NO_LIBPFM, libpfm4 seems not to be installed.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr attr;
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open &&
	    (attr = *(struct perf_event_attr *)words[0]).type == PERF_TYPE_RAW) {
		if (attr.config != strtoull(getenv("RAW_CONFIG") ?: "0", NULL, 0)) {
			errno = ENOENT;
			return -1;
		}
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		words[0] = (long)&attr;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

void *dlopen(const char *file, int mode)
{
	void *(*real)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen");

	return file && strstr(file, "libpfm") && getenv("NO_LIBPFM") ? NULL : real(file, mode);
}
