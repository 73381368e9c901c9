/*
 * For LD_PRELOAD: makes calls fail in this process, and not in its children, as the variables say.
 *
 *     FAIL_ALLOCATION=N   the Nth allocation fails, and the file "failed" says whose it was
 *     LIST_ALLOCATIONS=1  the file "allocations" gets a line for each, with its innermost callers
 *     SPARE=NAME          those made by the library of that name neither count nor fail
 *     FAIL_WRITES=N,ERRNO writes beyond N bytes of a file fail, as on a bad or rationed disk
 *     FAIL_CLOSING=ERRNO  closing a written file fails, which is how NFS tells of such trouble
 *     KILL_AT_WRITE=N     SIGKILL comes just before the Nth pwrite
 */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name)                                                                                 \
	({                                                                                         \
		static __typeof__(name) *real;                                                     \
		real ?: (real = dlsym(RTLD_NEXT, #name));                                          \
	})

static atomic_long allocations_left, writes_left;
static const char *spared;
static pid_t listed_process;
static _Thread_local int sheltered;
static long sound_bytes;
static int write_error, close_error;

__attribute__((constructor)) static void read_variables(void)
{
	char *rest;

	sound_bytes = strtol(getenv("FAIL_WRITES") ?: "", &rest, 10);
	write_error = *rest ? atoi(rest + 1) : 0;
	allocations_left = atol(getenv("FAIL_ALLOCATION") ?: "0");
	writes_left = atol(getenv("KILL_AT_WRITE") ?: "0");
	close_error = atoi(getenv("FAIL_CLOSING") ?: "0");
	spared = getenv("SPARE");
	listed_process = getenv("LIST_ALLOCATIONS") ? getpid() : 0;
	unsetenv("LD_PRELOAD");
}

/* A caller is given by its offset in its page, which is the same in every run. */
static void list_allocation(void)
{
	void *callers[8];
	char line[64];
	int length = 0;

	sheltered++;
	for (int i = 0, count = backtrace(callers, 8); i < count; i++)
		length += sprintf(line + length, "%03lx", (unsigned long)callers[i] % 4096);
	line[length++] = '\n';
	int list = open("allocations", O_WRONLY | O_CREAT | O_APPEND, 0666);

	if (write(list, line, (size_t)length) < 0)
		abort();
	close(list);
	sheltered--;
}

#define allocation_fails() fails_for(__builtin_return_address(0))

static bool fails_for(const void *caller)
{
	Dl_info place = { .dli_fname = "" };

	if ((allocations_left <= 0 && !listed_process) || sheltered)
		return false;
	dladdr(caller, &place);
	if (spared && strstr(place.dli_fname, spared))
		return false;
	if (listed_process == getpid())
		list_allocation();
	if (--allocations_left)
		return false;
	int note = creat("failed", 0666);

	if (write(note, place.dli_fname, strlen(place.dli_fname)) < 0)
		abort();
	close(note);
	errno = ENOMEM;
	return true;
}

/* No allocation fails within such a call. */
#define SHELTERED(name, ...)                                                                       \
	({                                                                                         \
		sheltered++;                                                                       \
		__auto_type result = REAL(name)(__VA_ARGS__);                                      \
		sheltered--;                                                                       \
		result;                                                                            \
	})

/* A sanitizer calls this in each new thread, and aborts if it fails. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
	return SHELTERED(pthread_getattr_np, thread, attributes);
}

/* glibc leaks if it fails to load a locale, or to compile an expression. */
char *setlocale(int category, const char *name)
{
	return SHELTERED(setlocale, category, name);
}

locale_t newlocale(int categories, const char *name, locale_t base)
{
	return SHELTERED(newlocale, categories, name, base);
}

int regcomp(regex_t *expression, const char *pattern, int flags)
{
	return SHELTERED(regcomp, expression, pattern, flags);
}

/* libtraceevent's parser frees some memory twice if it runs out. */
int tep_parse_format(void *library, void *event, const char *text, unsigned long size,
		     const char *system)
{
	return SHELTERED(tep_parse_format, library, event, text, size, system);
}

/* libdw leaks if this fails. */
void *tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
	return SHELTERED(tsearch, key, root, compare);
}

/* libtraceevent's printer crashes if this fails. */
void trace_seq_init(void *text)
{
	sheltered++;
	REAL(trace_seq_init)(text);
	sheltered--;
}

void *malloc(size_t size)
{
	return allocation_fails() ? NULL : REAL(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
	return allocation_fails() ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *memory, size_t size)
{
	return allocation_fails() ? NULL : REAL(realloc)(memory, size);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
	return allocation_fails() ? NULL : REAL(realloc)(memory, count * size);
}

void *mmap64(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
	return allocation_fails() ? MAP_FAILED : REAL(mmap64)(at, size, access, flags, fd, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
	if (writes_left > 0 && !--writes_left)
		raise(SIGKILL);
	if (!write_error || offset + (long)size <= sound_bytes)
		return REAL(pwrite64)(fd, bytes, size, offset);
	if (offset < sound_bytes)
		return REAL(pwrite64)(fd, bytes, (size_t)(sound_bytes - offset), offset);
	errno = write_error;
	return -1;
}

int close(int fd)
{
	struct stat status;
	bool fails = close_error && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY &&
		     !fstat(fd, &status) && S_ISREG(status.st_mode);
	int result = REAL(close)(fd);

	if (fails)
		errno = close_error;
	return fails ? -1 : result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
