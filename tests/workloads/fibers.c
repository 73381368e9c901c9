/*
 * fibers BASE: main() takes turns with fibers, each in fiber_main > outer > work, through x86-64
 * code of its own. BASE says what lies where fiber_main would return to:
 *
 *     zero, junk, heap   no code: 0, a pattern, or an address in the stack itself
 *     function           the start of a function
 *     label              a few instructions that end the program
 *     call               a trampoline that has called it, and traps afterwards
 *     boost              whatever Boost.Context puts there
 *
 * With -DTABLES, the switch has unwind tables that say nothing of its pushes.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

#ifdef TABLES
#define BEGIN ".cfi_startproc\n"
#define END ".cfi_endproc\n"
#else
#define BEGIN
#define END
#endif

__asm__(".text\n.p2align 4\n.type switch_stacks, @function\nswitch_stacks:\n" BEGIN
	"push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
	"mov %rsp, (%rdi); mov (%rsi), %rsp\n"
	"pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n" END
	".size switch_stacks, . - switch_stacks\n"
	".p2align 4\n.type trampoline, @function\ntrampoline: call *%r12; ud2\n"
	".size trampoline, . - trampoline\n"
	".p2align 4\nnop\nthe_end: xor %edi, %edi; call _exit@PLT; hlt\n");

void switch_stacks(uintptr_t **from, uintptr_t **to);
void trampoline(void), the_end(void);

struct transfer {
	void *context, *data;
};
void *make_fcontext(void *top, size_t size, void (*function)(struct transfer));
struct transfer jump_fcontext(void *to, void *data);

enum {
	FIBERS = 3,
	STACK_WORDS = 4096
};

static uintptr_t *scheduler, *fibers[FIBERS], **current;

DISTINCT static void work(void)
{
	take_steps(30);
}

DISTINCT static void outer(void)
{
	work();
}

DISTINCT static void fiber_main(struct transfer boost)
{
	for (;;) {
		outer();
		if (scheduler)
			switch_stacks(current, &scheduler);
		else
			boost = jump_fcontext(boost.context, NULL);
	}
}

DISTINCT static void fiber_exit(void)
{
	abort();
}

static uintptr_t *make_fiber(const char *base)
{
	uintptr_t *stack = calloc(STACK_WORDS, sizeof(*stack)), *top = stack + STACK_WORDS;

	if (strcmp(base, "boost") == 0)
		return make_fcontext(top, STACK_WORDS * sizeof(*top), fiber_main);
	if (strcmp(base, "call") == 0) {
		top[-1] = (uintptr_t)trampoline;
		top[-4] = (uintptr_t)fiber_main;
		return top - 7;
	}
	top[-1] = strcmp(base, "junk") == 0	  ? 0xdeaddeaddeaddead
		  : strcmp(base, "heap") == 0	  ? (uintptr_t)top
		  : strcmp(base, "function") == 0 ? (uintptr_t)fiber_exit
		  : strcmp(base, "label") == 0	  ? (uintptr_t)the_end
						  : 0;
	top[-2] = (uintptr_t)fiber_main;
	return top - 8;
}

DISTINCT static void take_turn(int is_boost)
{
	for (current = fibers; current < fibers + FIBERS; current++)
		if (is_boost)
			*current = jump_fcontext(*current, NULL).context;
		else
			switch_stacks(&scheduler, current);
}

int main(int argc, char **argv)
{
	for (int i = 0; argc > 1 && i < FIBERS; i++)
		fibers[i] = make_fiber(argv[1]);
	while (argc > 1 && thread_milliseconds() < 150)
		for (int i = 0; i < 10000; i++)
			take_turn(strcmp(argv[1], "boost") == 0);
	return 0;
}
