/* misleading WAY: frames that look like the base of a stack, or like another frame, and are not. */
#include <linux/userfaultfd.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

DISTINCT void work(void)
{
	burn(100);
}

DISTINCT static void other_work(void)
{
	burn(100);
}

DISTINCT static void fill(char *room, size_t size)
{
	memset(room, 0, size);
}

/* No way in or out can be followed, and the callers lie far above. */
DISTINCT static void interpret(const char *program)
{
	static void *const handlers[] = { &&direct, &&indirect, &&end };
	void (*volatile const pointer)(void) = work;
	char room[8192];

	fill(room, sizeof(room));
	goto *handlers[(int)*program++];
direct:
	work();
	goto *handlers[(int)*program++];
indirect:
	pointer();
	goto *handlers[(int)*program++];
end:
	fill(room, 1);
}

/* Its tables say nothing of the push. */
void push_and_call(long word);
__asm__(".text\n"
	".type push_and_call, @function\n"
	"push_and_call: .cfi_startproc\n"
	"	push %rdi\n"
	"	call work\n"
	"	pop %rdi\n"
	"	ret\n"
	".cfi_endproc\n"
	".size push_and_call, .-push_and_call");

/* The code is: sub $size, %rsp; call *%rdi; add $size, %rsp; ret. */
DISTINCT static void generate(unsigned char *code, unsigned char size)
{
	const unsigned char bytes[] = { 0x48, 0x83, 0xec, size, 0xff, 0xd7,
					0x48, 0x83, 0xc4, size, 0xc3 };

	memcpy(code, bytes, sizeof(bytes));
}

DISTINCT static void run_small(void *code)
{
	generate(code, 8);
	((void (*)(void (*)(void)))code)(work);
}

DISTINCT static void run_large(void *code)
{
	generate(code, 24);
	((void (*)(void (*)(void)))code)(other_work);
}

DISTINCT static void replace(void)
{
	void (*volatile const runners[])(void *) = { run_large, run_small };
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 12; i++) {
		runners[i % 2](code);
		/* A recorder that lacks a CPU must still get to see each version once. */
		if (i < 2)
			usleep(500000);
	}
}

/* Whoever reads the frame's middle waits for ever. */
DISTINCT static void leave_unserved(void)
{
	char room[60000];
	const int fd = (int)syscall(SYS_userfaultfd, 0);
	const struct uffdio_register range = { { ((uintptr_t)room + 20480) & ~(uintptr_t)4095,
						 8192 },
					       .mode = UFFDIO_REGISTER_MODE_MISSING };

	if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) ||
	    ioctl(fd, UFFDIO_REGISTER,
		  &(struct uffdio_register){ range.range, .mode = range.mode }))
		_exit(1);
	for (int i = 0; i < 10; i++)
		work();
}

DISTINCT static void outer(const char *way)
{
	char room[2000];

	fill(room, sizeof(room));
	if (strcmp(way, "interpreter") == 0)
		interpret("\0\1\2");
	else if (strcmp(way, "replaced") == 0)
		replace();
	else if (strcmp(way, "unserved") == 0)
		leave_unserved();
	else
		push_and_call(strcmp(way, "zero") == 0 ? 0 : 5);
}

int main(int count, char **arguments)
{
	outer(arguments[count - 1]);
	return 0;
}
