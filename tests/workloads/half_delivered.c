/*
 * For arm64. It stays in the state that the kernel passes through as it delivers a signal: at the
 * handler and on the signal's frame, but with the link register of the code that was interrupted.
 */
#include <signal.h>
#include <stddef.h>

void handler(int number);

__asm__(".type handler, %function\n"
	"handler:\n"
	".cfi_startproc\n"
	"	mov x9, x30\n"
	"	ldr x30, [sp, #552]\n"
	"	mov x10, #0x200000\n"
	"1:	subs x10, x10, #1\n"
	"	bne 1b\n"
	"	mov x30, x9\n"
	"	ret\n"
	".cfi_endproc\n"
	".size handler, . - handler\n");

int main(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	for (int i = 0; i < 20; i++)
		raise(SIGUSR1);
	return 0;
}
