/*
 * Runs code that is not where a file says. It is built as a program, and with -DLIBRARY as the
 * library that it loads. Each mode prints a line, and then works for MILLISECONDS. PAGES is "one",
 * "all" of the text, or that and the "data".
 *
 *   move MILLISECONDS HOW PAGES [LIBRARY]  puts a copy in place of the code of far_outer()
 *   reuse MILLISECONDS LIBRARY             generates a loop where the unloaded library's code was
 *   member MILLISECONDS ARCHIVE OFFSET     maps the library from inside another file
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#ifndef PAGE_BYTES
#define PAGE_BYTES 4096
#endif
#define PAGE ((size_t)PAGE_BYTES)
#define QUOTED(text) #text
#define ALIGN_TO(bytes) ".balign " QUOTED(bytes) "\n"
/* These two have a page of their own, and need no relocation. */
#define FAR DISTINCT __attribute__((section("far_text")))

FAR __attribute__((aligned(PAGE_BYTES))) static void far_inner(void)
{
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

FAR void far_outer(void);
FAR void far_outer(void)
{
	far_inner();
}

__asm__(".pushsection far_text, \"ax\"\n.subsection 1\n" ALIGN_TO(PAGE_BYTES) ".popsection");

#ifndef LIBRARY
typedef void work_fn(void);

static void require(int condition)
{
	if (!condition) {
		perror("moving_text");
		exit(1);
	}
}

static char *map(void *at, size_t size, int protection, int flags, int fd, size_t offset)
{
	char *memory = mmap(at, size, protection, flags | (at ? MAP_FIXED : 0), fd, (off_t)offset);

	require(memory != MAP_FAILED);
	return memory;
}

static char *page_of(work_fn *work)
{
	return (char *)work - (uintptr_t)work % PAGE;
}

struct range {
	char *start;
	size_t size;
};

/* Widens the range to its segment. */
static int widen(struct dl_phdr_info *file, size_t size, void *context)
{
	struct range *range = context;

	(void)size;
	for (int i = 0; i < file->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
		const uintptr_t before =
			(uintptr_t)range->start - file->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && before < segment->p_memsz) {
			range->start -= before + segment->p_vaddr % PAGE;
			range->size =
				(segment->p_memsz + segment->p_vaddr % PAGE + PAGE - 1) & -PAGE;
			return 1;
		}
	}
	return 0;
}

static void move(const char *how, char *text, size_t size)
{
	const int all = PROT_READ | PROT_WRITE | PROT_EXEC, code = PROT_READ | PROT_EXEC;
	const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
	char *copy = memcpy(map(NULL, size, PROT_READ | PROT_WRITE, anonymous, -1, 0), text, size);

	if (strcmp(how, "memfd") == 0) {
		const int fd = memfd_create("text", 0);

		require(write(fd, copy, size) == (ssize_t)size);
		map(text, size, code, MAP_PRIVATE, fd, 0);
	} else if (strcmp(how, "mremap") == 0) {
		require(!mprotect(copy, size, all) &&
			mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) == text &&
			!mprotect(text, size, code));
	} else {
		map(text, size, all, anonymous | (strcmp(how, "hugetlb") == 0 ? MAP_HUGETLB : 0),
		    -1, 0);
		/* The recorder looks before there is anything to see. */
		usleep(50000);
		memcpy(text, copy, size);
		require(strcmp(how, "writable") == 0 || !mprotect(text, size, code));
	}
	__builtin___clear_cache(text, text + size);
}

/* Leaves no mapping of the program's file but its code, as libhugetlbfs does. */
static void move_data(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[1024], *rest;

	while (fgets(line, sizeof(line), maps) && strstr(line, "/moving_text")) {
		const uintptr_t start = strtoul(line, &rest, 16);
		const size_t size = strtoul(rest + 1, &rest, 16) - start;
		char *data = (char *)move_data - ((uintptr_t)move_data - start);
		char *copy =
			map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		require(rest[3] == 'x' || mremap(memcpy(copy, data, size), size, size,
						 MREMAP_MAYMOVE | MREMAP_FIXED, data) == data);
	}
	fclose(maps);
}

/* The new code is a copy of the old one's, at another place in the page. */
static work_fn *reuse(void *library, work_fn *work)
{
	char *page = page_of(work), code[2048];

	memcpy(code, page, sizeof(code));
	dlclose(library);
	map(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page + 16, code, sizeof(code));
	__builtin___clear_cache(page, page + PAGE);
	return (work_fn *)((char *)work + 16);
}

/* The library's entry point is far_outer(). */
static work_fn *load_member(const char *archive, size_t offset)
{
	const int fd = open(archive, O_RDONLY);
	const ElfW(Ehdr) *header = (void *)map(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, offset);
	const ElfW(Phdr) *segment = (const void *)((const char *)header + header->e_phoff);

	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	const size_t slack = segment->p_offset % PAGE;
	char *code = map(NULL, segment->p_filesz + slack, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			 offset + segment->p_offset - slack);

	return (work_fn *)(code + slack + header->e_entry - segment->p_vaddr);
}

int main(int argc, char **argv)
{
	work_fn *work = far_outer;

	require(argc >= 4);
	if (strcmp(argv[1], "member") == 0) {
		work = load_member(argv[3], strtoul(argv[4], NULL, 0));
	} else if (strcmp(argv[1], "reuse") == 0) {
		void *library = dlopen(argv[3], RTLD_NOW);

		work = reuse(library, (work_fn *)dlsym(library, "far_outer"));
	} else {
		if (argc > 5)
			work = (work_fn *)dlsym(dlopen(argv[5], RTLD_NOW), "far_outer");
		struct range range = { page_of(work), PAGE };

		if (strcmp(argv[4], "one") != 0)
			dl_iterate_phdr(widen, &range);
		if (strcmp(argv[4], "data") == 0)
			move_data();
		move(argv[3], range.start, range.size);
	}
	puts("ready");
	fflush(stdout);
	for (const double end = thread_milliseconds() + strtod(argv[2], NULL);
	     thread_milliseconds() < end;)
		work();
	return 0;
}
#endif
