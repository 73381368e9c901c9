/*
 * Whole walks against backtrace(). Generated libraries run here one instruction at a time, so that
 * every prologue, epilogue and stub is met, and the dynamic loader as it binds a symbol.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include "process/proc.h"
#include "process/process_table.h"
#include "unit.h"
#include "unwind/walk.h"

#ifdef __x86_64__

enum {
	FUNCTIONS = 24,
	FRAME_LIMIT = 256,
	TRAP_FLAG = 0x100
};

/* A signal handler has no argument of ours. */
static struct {
	struct process_table processes;
	struct rule_cache cache;
	const char *library;
	const char *stand_in; /* the file that the unwinder gets in its place */
	uint64_t stack_top;
	size_t steps, cut, wrong;
	void *first_wrong;
} trial;

static void write_function(FILE *source, int number, uint64_t *seed)
{
	/* Each has a frame of some size, and calls NEXT once. */
	static const char *const bodies[] = {
		"volatile char a[SIZE]; a[0] = n; return NEXT(n) + a[0];",
		"volatile char *a = __builtin_alloca(n + SIZE); *a = n; return NEXT(n) + *a;",
		"_Alignas(64) volatile char a[SIZE]; a[0] = n; return NEXT(n) + a[0];",
		"_Alignas(128) volatile char a[SIZE], b[n]; *a = *b = n; return NEXT(n) + *a + *b;",
		"return NEXT(n + 1);",
		"size_t one = 1; int (*f)(int) = NEXT; return !lfind(&f, &n, &one, 4, compare) + n;",
		"int a = v, b = v, c = v, d = v, e = v, f = v; return NEXT(n) * a * b / c ^ d ^ e ^ f;",
		"if (v == SIZE + 1) return 0; return many(n, n, n, n, n, n, NEXT, n) + v;",
		"struct timespec now; clock_gettime(CLOCK_MONOTONIC_COARSE, &now); return NEXT(n) + v;",
	};
	uint64_t size = 1 + random_next(seed) % (UINT64_C(4) << random_next(seed) % 13);

	fprintf(source, "#define SIZE %lu\n#define NEXT f%d\n", size, number - 1);
	fprintf(source, "%s __attribute__((noinline)) int f%d(int n) { %s }\n",
		random_next(seed) % 8 ? "static" : "", number,
		bodies[random_next(seed) % COUNT_OF(bodies)]);
	fputs("#undef SIZE\n#undef NEXT\n", source);
}

static void generate(const char *compiler, const char *path, uint64_t seed)
{
	char command[256];

	snprintf(command, sizeof(command), "%s -shared -fPIC -Wl,-z,lazy -o %s -x c -", compiler,
		 path);
	FILE *source = popen(command, "w"); /* NOLINT(cert-env33-c): the command is ours */

	fputs("#include <search.h>\n#include <time.h>\n"
	      "static volatile int v = 1;\n"
	      "static int compare(const void *f, const void *n)\n"
	      "{ return (*(int (**)(int))f)(*(int *)n) + v; }\n"
	      "int many(int a, int b, int c, int d, int e, int f, int (*g)(int), int h)\n"
	      "{ return g(h) + v; }\n"
	      "int f0(int n) { return n + v; }\n",
	      source);
	for (int number = 1; number <= FUNCTIONS; number++)
		write_function(source, number, &seed);
	fprintf(source, "void run(void) { v = f%d(v); }\n", FUNCTIONS);
	assert_int_equal(pclose(source), 0);
}

static struct registers registers_of(const ucontext_t *context)
{
	static const int in_dwarf_order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					      REG_RBP, REG_RSP, REG_R8,	 REG_R9,  REG_R10, REG_R11,
					      REG_R12, REG_R13, REG_R14, REG_R15 };
	struct registers registers = { .pc = (uint64_t)context->uc_mcontext.gregs[REG_RIP],
				       .known = 0xffff };

	for (size_t i = 0; i < COUNT_OF(in_dwarf_order); i++)
		registers.values[i] = (uint64_t)context->uc_mcontext.gregs[in_dwarf_order[i]];
	return registers;
}

static void compare_walks(const ucontext_t *context)
{
	uint64_t addresses[FRAME_LIMIT], stack_pointers[FRAME_LIMIT];
	uint64_t sp = (uint64_t)context->uc_mcontext.gregs[REG_RSP];
	struct walk walk = {
		.space = process_table_thread(&trial.processes, getpid(), getpid(), 1)->space,
		.time = 1,
		.window = { (const unsigned char *)(uintptr_t)sp, sp, trial.stack_top - sp },
		.first = registers_of(context),
		.addresses = addresses,
		.stack_pointers = stack_pointers,
		.limit = FRAME_LIMIT,
	};
	bool is_whole = walk_stack(&trial.cache, &walk) == STACK_END_ENTRY;
	void *expected[FRAME_LIMIT];
	size_t count = (size_t)backtrace(expected, FRAME_LIMIT), first = 0;

	while (first < count && (uintptr_t)expected[first] != walk.first.pc)
		first++;
	bool is_right = is_whole ? walk.count == count - first : walk.count <= count - first;

	for (size_t i = 1; is_right && i < walk.count; i++)
		is_right = addresses[i] + 1 == (uintptr_t)expected[first + i];
	trial.steps++;
	trial.cut += !is_whole;
	if (!is_right && !trial.wrong++)
		trial.first_wrong = (void *)(uintptr_t)walk.first.pc;
}

/* One breakpoint starts the stepping, and the next ends it. */
static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number;
	if (info->si_code == TRAP_TRACE)
		compare_walks(context);
	else
		((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= TRAP_FLAG;
}

static bool note(void *context, const struct sideband *given)
{
	struct sideband sideband = *given;

	if (sideband.kind == SIDEBAND_MAPPING && strcmp(sideband.name, trial.library) == 0)
		sideband = (struct sideband){ .kind = SIDEBAND_MAPPING,
					      .pid = given->pid,
					      .tid = given->tid,
					      .start = given->start,
					      .size = given->size,
					      .offset = given->offset,
					      .is_data = given->is_data,
					      .name = trial.stand_in };
	return process_table_apply(context, &sideband);
}

static void step_through(const char *library, const char *stand_in)
{
	struct binary_store *binaries = binary_store_new(false);
	void *handle = dlopen(library, RTLD_LAZY), *frame;
	void (*run)(void) = dlsym(handle, "run");
	struct utsname kernel;
	Dl_info place;

	uname(&kernel);
	binary_store_expect_kernel(binaries, kernel.release, kernel.machine);
	memset(&trial, 0, sizeof(trial));
	trial.library = library;
	trial.stand_in = stand_in;
	trial.stack_top = (uintptr_t) * (void **)dlsym(RTLD_DEFAULT, "__libc_stack_end");
	trial.cache.source = (struct rule_source){ architecture_native(), binaries, false };
	backtrace(&frame, 1); /* The first call loads a library. */
	assert_true(process_table_init(&trial.processes, binaries));
	assert_true(proc_describe_process(getpid(), 0, note, &trial.processes));
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
		  NULL);
	__asm__ volatile("int3" ::: "memory");
	run();
	__asm__ volatile("int3" ::: "memory");
	if (trial.wrong && dladdr(trial.first_wrong, &place))
		print_message("first wrong at %s+%#tx\n", place.dli_fname,
			      (char *)trial.first_wrong - (char *)place.dli_fbase);
	dlclose(handle);
	process_table_release(&trial.processes);
	binary_store_free(binaries);
	print_message("%zu steps, %zu cut, %zu wrong\n", trial.steps, trial.cut, trial.wrong);
	assert_true(trial.steps > 300);
}

static void walks_are_those_of_backtrace(void **state)
{
	static uint64_t seed;
	char folder[] = "/tmp/ringtap-walks-XXXXXX", library[64], bare[64], command[256];

	assert_non_null(mkdtemp(folder));
	snprintf(library, sizeof(library), "%s/tables.so", folder);
	snprintf(bare, sizeof(bare), "%s/bare.so", folder);
	generate(*state, library, ++seed);
	snprintf(command, sizeof(command),
		 "objcopy -R .eh_frame -R .eh_frame_hdr %s %s 2>/dev/null", library, bare);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): the command is ours */

	step_through(library, library);
	assert_int_equal(trial.wrong, 0);
	assert_int_equal(trial.cut, 0);
	/* The same code without its tables. */
	step_through(library, bare);
	assert_int_equal(trial.wrong, 0);
	/* Only gcc realigns a stack in a prologue that we cannot follow. */
	assert_true(trial.cut <= (strstr(*state, "gcc") ? trial.steps / 50 : 0));
	/* Without the file, nothing says whether a frame pointer can be trusted. */
	step_through(library, "/nonexistent");
	assert_int_equal(trial.wrong, 0);
	assert_int_equal(unlink(library) | unlink(bare) | rmdir(folder), 0);
}

#define TEST_WITH(compiler)                                                                        \
	{                                                                                          \
		compiler, walks_are_those_of_backtrace, NULL, NULL, (char[])                       \
		{                                                                                  \
			compiler                                                                   \
		}                                                                                  \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_WITH("gcc -O0"),
		TEST_WITH("gcc -O1 -fcf-protection"),
		TEST_WITH("gcc -O2"),
		TEST_WITH("gcc -O2 -fno-omit-frame-pointer"),
		TEST_WITH("gcc -O3 -fstack-clash-protection -fstack-protector-all"),
		TEST_WITH("gcc -Os -fno-plt"),
		TEST_WITH("clang -O0"),
		TEST_WITH("clang -O2"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
	puts("skipped: only x86-64 lets a program step through itself");
	return 0;
}

#endif
