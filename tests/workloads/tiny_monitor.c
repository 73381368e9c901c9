/*
 * A monitor for KVM on x86 with two virtual CPUs. Each runs the same real-mode code: vCPU n writes
 * 100 * (n + 1) times to port 0x3f8, reads 30 times from port 0x60, writes 20 times to memory that
 * is not there, at 0x8000, and halts.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum {
	CODE_AT = 0x1000,
	PAGE = 0x1000
};

static const uint8_t code[] = {
	0xee, 0xe2, 0xfd,			  /* out %al, %dx; loop */
	0xb9, 30,   0,	  0xe4, 0x60, 0xe2, 0xfc, /* mov $30, %cx; in $0x60, %al; loop */
	0xb9, 20,   0,	  0xa2, 0x00, 0x80,	  /* mov $20, %cx; mov %al, 0x8000 */
	0xe2, 0xfb, 0xf4,			  /* loop; hlt */
};

static int kvm, machine;

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void *run(void *argument)
{
	const unsigned long number = *(unsigned long *)argument;
	const int vcpu = checked(ioctl(machine, KVM_CREATE_VCPU, number), "KVM_CREATE_VCPU");
	const struct kvm_run *state = mmap(NULL, (size_t)ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
					   PROT_READ | PROT_WRITE, MAP_SHARED, vcpu, 0);
	struct kvm_regs registers = {
		.rip = CODE_AT, .rcx = 100 * (number + 1), .rdx = 0x3f8, .rflags = 2
	};
	struct kvm_sregs special;

	checked(ioctl(vcpu, KVM_GET_SREGS, &special), "KVM_GET_SREGS");
	special.cs.base = special.cs.selector = 0;
	checked(ioctl(vcpu, KVM_SET_SREGS, &special), "KVM_SET_SREGS");
	checked(ioctl(vcpu, KVM_SET_REGS, &registers), "KVM_SET_REGS");
	do
		checked(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	while (state->exit_reason == KVM_EXIT_IO || state->exit_reason == KVM_EXIT_MMIO);
	if (state->exit_reason != KVM_EXIT_HLT)
		errx(1, "the guest has stopped for reason %u", state->exit_reason);
	return NULL;
}

int main(void)
{
	void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct kvm_userspace_memory_region region = { .guest_phys_addr = CODE_AT,
							    .memory_size = PAGE,
							    .userspace_addr = (uintptr_t)memory };
	pthread_t thread;

	memcpy(memory, code, sizeof(code));
	kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
	machine = checked(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	checked(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
	for (unsigned long number = 0; number < 2; number++) {
		pthread_create(&thread, NULL, run, &number);
		pthread_join(thread, NULL);
	}
	return 0;
}
