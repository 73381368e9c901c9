/*
 * usage: jit STEP...
 *
 * A JIT that copies one loop to slots in its memory, runs it, and tells of it as the steps say:
 *
 *     memfd          put the code in a memfd; this comes first
 *     map=TEXT       append to the perf map, with the slots' addresses for %1$lx and %2$lx
 *     line=NUMBER    tell the jitdump that the next function is in that line of loop.x
 *     load=NAME      tell the jitdump of a function in slot 1
 *     move           tell it that the last function has moved to slot 2
 *     run=SLOT,NAME  name the thread, and run a slot for 40 ms
 *     fork           go on in a child
 *     wait           print the pid, and wait for a line
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum {
	SLOT_SIZE = 64
};

/* Counts its argument down to zero. */
#if defined(__x86_64__)
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static char *slots[3];
static uint64_t functions;

static void make_code(int in_memfd)
{
	int fd = in_memfd ? memfd_create("code", 0) : -1;

	if (in_memfd && ftruncate(fd, 4096))
		abort();
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  in_memfd ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0);

	for (size_t slot = 1; slot <= 2; slot++)
		slots[slot] = memcpy(page + slot * SLOT_SIZE, loop, sizeof(loop));
	__builtin___clear_cache(page, page + 4096);
}

static void append_to_map(const char *format)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");

	fprintf(map, format, slots[1], slots[2]);
	fclose(map);
}

static FILE *open_dump(void)
{
	static FILE *dump;
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, (uint32_t)getpid() };
	char path[32];

	if (dump)
		return dump;
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");

	fwrite(header, sizeof(header), 1, dump);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		abort();
	return dump;
}

/* A second entry begins where the loop ends, and so holds for no sample. */
static void append_line(uint32_t line)
{
	const uint64_t start = (uintptr_t)slots[1];
	const struct {
		uint32_t type, size;
		uint64_t time, start, count;
		struct {
			uint64_t address;
			uint32_t line, column;
			char file[8];
		} entries[2];
	} record = {
		2, sizeof(record),
		1, start,
		2, { { start, line, 0, "/loop.x" }, { start + sizeof(loop), 99, 0, "/loop.x" } }
	};

	fwrite(&record, sizeof(record), 1, open_dump());
}

/* A load if there is a name, and otherwise a move. */
static void append_to_dump(const char *name)
{
	FILE *dump = open_dump();
	struct timespec now;
	uint64_t first = (uintptr_t)slots[1], second = (uintptr_t)slots[2];

	functions += name != NULL;
	clock_gettime(CLOCK_MONOTONIC, &now);
	uint64_t time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	uint64_t load[] = { time, 0, first, first, sizeof(loop), functions };
	uint64_t move[] = { time, 0, second, first, second, sizeof(loop), functions };
	size_t size = name ? sizeof(load) + strlen(name) + 1 + sizeof(loop) : sizeof(move);
	uint32_t header[] = { !name, (uint32_t)(8 + size) };

	fwrite(header, sizeof(header), 1, dump);
	fwrite(name ? load : move, name ? sizeof(load) : sizeof(move), 1, dump);
	if (name) {
		fwrite(name, strlen(name) + 1, 1, dump);
		fwrite(loop, sizeof(loop), 1, dump);
	}
	fflush(dump);
}

static void run(const char *slot, const char *name)
{
	prctl(PR_SET_NAME, name);
	for (double end = thread_milliseconds() + 40; thread_milliseconds() < end;)
		((void (*)(long))slot)(1000000);
}

int main(int count, char **steps)
{
	make_code(count > 1 && strcmp(steps[1], "memfd") == 0);
	for (const char *step; (step = *++steps);) {
		if (strncmp(step, "map=", 4) == 0) {
			append_to_map(step + 4);
		} else if (strncmp(step, "line=", 5) == 0) {
			append_line((uint32_t)strtoul(step + 5, NULL, 10));
		} else if (strncmp(step, "load=", 5) == 0) {
			append_to_dump(step + 5);
		} else if (strcmp(step, "move") == 0) {
			append_to_dump(NULL);
		} else if (strncmp(step, "run=", 4) == 0) {
			run(slots[step[4] - '0'], step + 6);
		} else if (strcmp(step, "fork") == 0 && fork()) {
			return wait(NULL) < 0;
		} else if (strcmp(step, "wait") == 0) {
			dprintf(STDOUT_FILENO, "%d\n", getpid());
			getchar();
		}
	}
	return 0;
}
