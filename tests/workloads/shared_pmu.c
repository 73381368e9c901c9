/*
 * A library for LD_PRELOAD that stands in for a PMU with too few counters. Its events read as the
 * table says, and cycles grow by 1000 with each reading, so that runs and intervals differ.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>

/* The value, the time enabled and the time running. */
static uint64_t readings[PERF_COUNT_HW_BRANCH_MISSES + 1][3] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { 0, 8000, 2000 },
	[PERF_COUNT_HW_INSTRUCTIONS] = { 3000, 8000, 4000 },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { 0, 8000, 0 },
	[PERF_COUNT_HW_CACHE_MISSES] = { 1000000000000, 3000000000000, 1000000000000 },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { 800, 8000, 8000 },
	[PERF_COUNT_HW_BRANCH_MISSES] = { 10, 8000, 4000 },
};
static uint64_t *reading_of[1024];

/* $LESSER_CPU is of a kind that cannot count branches. */
static int is_lacked(uint32_t event, int cpu)
{
	const char *lesser = getenv("LESSER_CPU");

	if (lesser && cpu == strtol(lesser, NULL, 10) && event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
		return 1;
	return event > PERF_COUNT_HW_BRANCH_MISSES;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open)
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

	struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
	uint64_t *reading = NULL;

	if (attr.type == PERF_TYPE_HARDWARE) {
		if (is_lacked((uint32_t)attr.config, (int)words[2])) {
			errno = ENOENT;
			return -1;
		}
		reading = readings[(uint32_t)attr.config];
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	}
	long fd = real(number, &attr, words[1], words[2], words[3], words[4]);

	if (fd >= 0 && fd < 1024)
		reading_of[fd] = reading;
	return fd;
}

int close(int fd)
{
	if (fd >= 0 && fd < 1024)
		reading_of[fd] = NULL;
	return syscall(SYS_close, fd);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	if (fd < 0 || fd >= 1024 || !reading_of[fd])
		return syscall(SYS_read, fd, buffer, size);
	if (reading_of[fd] == readings[PERF_COUNT_HW_CPU_CYCLES])
		reading_of[fd][0] += 1000;
	memcpy(buffer, reading_of[fd], sizeof(readings[0]));
	return sizeof(readings[0]);
}
