/*
 * generated KIND: main() calls generated x86-64 code, outer > middle > leaf, and names it in a perf
 * map. outer has a frame record, and leaf has no frame. KIND says what middle has:
 *
 *     record    a frame record
 *     saves     the frame pointer saved but not set, as HotSpot's compilers leave it
 *     bare      only room to keep the stack aligned, as CPython's trampolines have
 *     jumps     the same, and it returns by a jump through a register
 *     opaque    the same, but neither its way in nor its way out shows how much
 *     told      opaque, and a jitdump has its unwind table
 *
 * outer has a frame of 1 KB, which is more than comes with a chain of frame pointers.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	SLOT_SIZE = 64
};

struct piece {
	const char *kind;
	const char *before; /* the call of the next slot */
	const char *after;
};

static const struct piece outer = { "", "\x55\x48\x89\xe5\x48\x81\xc4\x10\xfc\xff\xff",
				    "\xc9\xc3" };
static const struct piece middles[] = {
	{ "record", "\x55\x48\x89\xe5", "\x5d\xc3" },
	{ "saves", "\x55\x48\x83\xec\x10", "\x48\x83\xc4\x10\x5d\xc3" },
	{ "bare", "\x48\x83\xec\x08", "\x48\x83\xc4\x08\xc3" },
	{ "jumps", "\x48\x83\xec\x08", "\x59\x59\xff\xe1" },
	{ "opaque", "\x6a\x08\x58\x48\x29\xc4", "\x59\x59\xff\xe1" },
	{ "told", "\x6a\x08\x58\x48\x29\xc4", "\x59\x59\xff\xe1" },
};
static const char leaf[] = "\x48\xff\xcf\x75\xfb\xc3";

static void put(char *slot, const struct piece *piece)
{
	char *call = stpcpy(slot, piece->before);
	int distance = (int)(slot + SLOT_SIZE - (call + 5));

	*call = '\xe8';
	memcpy(call + 1, &distance, sizeof(distance));
	stpcpy(call + 5, piece->after);
}

#define ADD(type, ...) fwrite((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), 1, dump)

/* `program` is four bytes of call frame instructions. */
static void add_function(FILE *dump, const char name[8], const char *code, uint32_t program)
{
	ADD(uint32_t, 4, 16 + 24 + 48, 1, 0, 48, 0, 0, 0, 0, 0);
	ADD(uint8_t, 20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8,
	    0x90, 1, 0, 0);
	ADD(uint32_t, 16, 28, (uint32_t) - (SLOT_SIZE + 32), SLOT_SIZE, program, 0);
	ADD(uint32_t, 0, 16 + 40 + 8 + SLOT_SIZE, 1, 0, (uint32_t)getpid(), (uint32_t)getpid());
	ADD(uint64_t, (uintptr_t)code, (uintptr_t)code, SLOT_SIZE, (uintptr_t)code);
	fwrite(name, 8, 1, dump);
	fwrite(code, SLOT_SIZE, 1, dump);
}

static void write_jitdump(const char *code)
{
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	FILE *dump = fopen(path, "w+");

	ADD(uint32_t, 0x4a695444, 1, 40, 62, 0, (uint32_t)getpid(), 0, 0, 0, 0);
	/* From its sixth byte on, its frame has 16 bytes. */
	add_function(dump, (char[8]){ "middle" }, code + SLOT_SIZE, 0x100e4600);
	add_function(dump, (char[8]){ "leaf" }, code + 2 * SLOT_SIZE, 0);
	fflush(dump);
	(void)!mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "outer", "middle", "leaf" };
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];

	put(code, &outer);
	for (size_t i = 0; argc > 1 && i < sizeof(middles) / sizeof(*middles); i++)
		if (strcmp(argv[1], middles[i].kind) == 0)
			put(code + SLOT_SIZE, &middles[i]);
	stpcpy(code + 2 * SLOT_SIZE, leaf);
	if (argc > 1 && strcmp(argv[1], "told") == 0)
		write_jitdump(code);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");

	for (size_t i = 0; i < 3; i++)
		fprintf(map, "%lx %x %s\n", (unsigned long)(code + i * SLOT_SIZE), SLOT_SIZE,
			names[i]);
	fclose(map);
	printf("%s\n", path);
	fflush(stdout);
	while (thread_milliseconds() < 150)
		((void (*)(long))code)(1000000);
	/* Its code is read while it lives. */
	return usleep(400000);
}
