/*
 * usage: burden WAY COUNT
 *
 *   mappings   maps its own file so many times, as code, and then runs briefly in each
 *   libraries  loads ./0.so and so many more, and calls work() in each
 *   replacing  maps fresh code at one address so many times, names it in a perf map, and runs it
 *   map        writes a perf map of so many lines, and runs in the code of the last
 *   threads    starts so many idle threads, prints a line, and works until its input ends
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	PAGE = 4096,
	STEPS = 100000 /* some 30 µs */
};

typedef void work_fn(long steps);

/* It needs no relocation, so it runs wherever it is mapped or copied. */
__attribute__((aligned(PAGE))) DISTINCT void work(long steps);

void work(long steps)
{
	take_steps(steps);
}

extern const char
	__executable_start[]; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void *checked(void *mapping)
{
	if (!mapping || mapping == MAP_FAILED)
		err(1, "cannot map");
	return mapping;
}

static void mappings(long count)
{
	const int fd = open("/proc/self/exe", O_RDONLY);
	work_fn **copies = checked(calloc((size_t)count, sizeof(*copies)));

	for (long i = 0; i < count; i++)
		copies[i] = checked(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
					 (const char *)work - __executable_start));
	for (long i = 0; i < count; i++)
		copies[i](STEPS);
	free(copies);
}

static void libraries(long count)
{
	char name[32];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "./%ld.so", i);
		((work_fn *)checked(dlsym(checked(dlopen(name, RTLD_NOW)), "work")))(10L * STEPS);
	}
}

static FILE *open_map(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	puts(path);
	return checked(fopen(path, "w"));
}

static work_fn *generate(void *at, size_t size)
{
	char *code = checked(
		mmap(at, size, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0));

	code += size - PAGE;
	memcpy(code, work, 64);
	__builtin___clear_cache(code, code + 64);
	return (work_fn *)code;
}

static void replacing(long count)
{
	FILE *map = open_map();
	work_fn *code = NULL;

	for (long i = 0; i < count; i++) {
		code = generate(code, PAGE);
		fprintf(map, "%lx 40 version_%ld\n", (unsigned long)code, i);
		fflush(map);
		code(3L * STEPS);
	}
}

static void long_map(long count)
{
	FILE *map = open_map();
	work_fn *code = generate(NULL, ((size_t)count * 64 / PAGE + 2) * PAGE);

	for (long i = count; i-- > 0;)
		fprintf(map, "%lx 40 com.example.Generated%ld::method\n",
			(unsigned long)code - 64 * i, i);
	fflush(map);
	code(5000L * STEPS);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void threads(long count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (long i = 0; i < count; i++)
		if (pthread_create(&thread, &small, idle, NULL))
			errx(1, "cannot start thread %ld", i);
	puts("ready");
	fflush(stdout);
	while (!poll(&(struct pollfd){ .events = POLLIN }, 1, 0))
		work(10L * STEPS);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		work_fn *run;
	} ways[] = { { "mappings", mappings },
		     { "libraries", libraries },
		     { "replacing", replacing },
		     { "map", long_map },
		     { "threads", threads } };

	for (size_t i = 0; argc == 3 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			ways[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	errx(2, "usage: burden WAY COUNT");
}
