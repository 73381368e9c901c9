#include <dwarf.h>

#include "unwind/architecture.h"
#include "unwind/x86_effect.h"

/* As DWARF numbers them. */
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

#define CALL "\xe8"
#define NOP "\x90"
#define INT3 "\xcc"
#define RET "\xc3"
#define SYSCALL "\x0f\x05"
#define TEST_RAX "\x48\x85\xc0"
#define TEST_RDI "\x48\x85\xff"
#define JUMP_IF_LESS "\x7c"
#define SKIP_ONE_IF_ZERO "\x74\x01"
#define MOV_SIGRETURN_TO_RAX "\x48\xc7\xc0\x0f\0\0\0"
#define MOV_SIGRETURN_TO_EAX "\xb8\x0f\0\0\0"
#define CALL_RAX "\xff\xd0"
#define PASS_EAX_AND_CALL "\x89\xc7\xe8"
#define STORE_RAX_IN_THREAD "\x64\x48\x89\x04\x25"
#define EXTEND_EAX "\x48\x98"
#define JUMP "\xe9"
#define PUSH_CONSTANT 0x68

#define code_is(code, instruction) (memcmp(code, instruction, sizeof(instruction) - 1) == 0)

/* The row for a function that has pushed so many words since it was called. */
static bool row_after_pushing(struct row *row, int64_t words)
{
	*row = (struct row){ .frame_register = RSP,
			     .frame_value = 8 + 8 * words,
			     .return_column = RIP };
	row->columns[RIP] = (struct column){ RECOVER_AT_OFFSET, -8 };
	return true;
}

/* A lazy stub pushes its number and jumps to the table's first entry, which pushes once more. */
static bool infer_stub_row(const struct image *image, const struct image_part *table,
			   uint64_t address, struct row *row)
{
	uint64_t offset = address - table->address;
	unsigned char before[5];

	if (strcmp(table->name, ".plt") != 0)
		return row_after_pushing(row, 0);
	if (offset < 16)
		return row_after_pushing(row, offset < 6 ? 1 : 2);
	return row_after_pushing(row, offset % 16 >= 9 &&
					      code_read(image, address - 5, before, 5) &&
					      before[0] == PUSH_CONSTANT);
}

/*
 * glibc's tables leave out the few instructions of clone() that both threads run. The result tells
 * them apart: the new thread gets zero, and has no caller.
 */
static bool infer_clone_row(const struct image *image, uint64_t address, struct row *row)
{
	static const unsigned char return_address[] = {
		12, /* bytes */
		DW_OP_breg0 + RAX,
		0,
		DW_OP_dup,
		DW_OP_lit0,
		DW_OP_eq,
		DW_OP_bra,
		4,
		0, /* if not 0: */
		DW_OP_drop,
		DW_OP_breg0 + RSP,
		0,
		DW_OP_deref,
	};
	unsigned char code[18];

	if (!code_read(image, address - 7, code, sizeof(code)))
		return false;
	const unsigned char *call = memmem(code, 7 + 6, SYSCALL TEST_RAX JUMP_IF_LESS, 6);

	if (!call || !code_is(call + 7, SKIP_ONE_IF_ZERO RET))
		return false;
	row_after_pushing(row, 0);
	row->section = cursor_over(return_address, sizeof(return_address));
	row->columns[RIP] = (struct column){ RECOVER_IS_EXPRESSION, 0 };
	return true;
}

/* The return from a signal handler, in musl and Go. A thread may stand at it, in it or past it. */
static bool is_signal_return(const struct image *image, uint64_t address, bool is_exact)
{
	unsigned char code[9 + 9];

	if (!code_read(image, address + !is_exact - 9, code, sizeof(code)))
		return false;
	for (size_t done = 0; done <= (is_exact ? 9 : 0); done++)
		if (code_is(code + 9 - done, MOV_SIGRETURN_TO_RAX SYSCALL) ||
		    (done <= 7 && code_is(code + 9 - done, MOV_SIGRETURN_TO_EAX SYSCALL)))
			return true;
	return false;
}

/* The stack pointer is at a ucontext, whose registers follow its flags, link and stack. */
static bool row_of_signal_frame(struct row *row)
{
	static const uint8_t saved[] = { R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
					 RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP };

	*row = (struct row){ .frame_register = RSP, .return_column = RIP, .is_signal_frame = true };
	for (int32_t i = 0; i < (int32_t)COUNT_OF(saved); i++)
		row->columns[saved[i]] = (struct column){ RECOVER_AT_OFFSET, 40 + 8 * i };
	return true;
}

static bool recognise(const struct image *image, uint64_t address, bool is_exact, struct row *row)
{
	const struct image_part *table = code_linkage_table(image, address);

	if (table && is_exact)
		return infer_stub_row(image, table, address, row);
	if (is_signal_return(image, address, is_exact))
		return row_of_signal_frame(row);
	return is_exact && infer_clone_row(image, address, row);
}

/* A Go function that has a frame keeps a frame pointer, which survives a switch of stacks. */
static void row_of_go_frame(const struct go_frame *frame, struct row *row)
{
	row_after_pushing(row, frame->role == GO_SWITCH ? 1 : frame->size / 8);
	if (frame->role == GO_SWITCH)
		row->frame_register = RBP;
	if (frame->size)
		row->columns[RBP] = (struct column){ RECOVER_AT_OFFSET, -16 };
	row->is_signal_frame = frame->role == GO_PREEMPTION;
}

/* glibc notes in the thread's descriptor where to cancel it to, and then does exit(main(...)). */
static bool follows_call_of_main(const struct image *glibc, uint64_t address)
{
	unsigned char code[64 + sizeof(PASS_EAX_AND_CALL)];

	return code_read(glibc, address - 64, code, sizeof(code)) &&
	       code_is(code + 62, CALL_RAX PASS_EAX_AND_CALL) &&
	       memmem(code, 62, STORE_RAX_IN_THREAD, strlen(STORE_RAX_IN_THREAD));
}

/* It calls a start routine through the thread's descriptor, and stores the result there too. */
static bool follows_call_of_start_routine(const struct image *glibc, uint64_t address)
{
	unsigned char call[6], next[8];
	int32_t distance;

	if (!code_read(glibc, address - sizeof(call), call, sizeof(call)) || call[0] != 0xff ||
	    (call[1] & 0xf8) != 0x90 || !code_read(glibc, address, next, sizeof(next)))
		return false;
	memcpy(&distance, next + 1, sizeof(distance));
	if (code_is(next, JUMP) &&
	    !code_read(glibc, address + 5 + (uint64_t)distance, next, sizeof(next)))
		return false;
	return code_is(next, STORE_RAX_IN_THREAD) || code_is(next, EXTEND_EAX STORE_RAX_IN_THREAD);
}

static bool follows_first_call(const struct image *glibc, uint64_t address)
{
	return follows_call_of_main(glibc, address) ||
	       follows_call_of_start_routine(glibc, address);
}

/* It follows no call: the function is a call between two NOPs, and padding comes before it. */
static bool is_goroutine_base(const struct image *image, uint64_t return_address)
{
	unsigned char code[8];

	return code_read(image, return_address - 2, code, sizeof(code)) &&
	       code_is(code, INT3 NOP CALL) && code_is(code + 7, NOP);
}

const struct architecture architecture_x86_64 = {
	.name = "x86_64",
	.machine = EM_X86_64,
	/* All but the flags and the segment registers. */
	.register_mask = 0xff01ff,
	.frame_mask = 0x1c0,
	.dwarf_numbers = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REGISTER_PC,
			   [9 ... 15] = REGISTER_NONE, R8, R9, R10, R11, R12, R13, R14, R15,
			   [24 ... 32] = REGISTER_NONE },
	.stack_register = RSP,
	.frame_register = RBP,
	.return_column = RIP,
	.pc_register = RIP,
	.preserved = { RSP, RIP, RBP, RBX, R12, R13, R14, R15 },
	.preserved_count = 8,
	.word_size = 8,
	.instruction_unit = 1,
	.direct_call_size = 5,
	.address_mask = UINT64_MAX,
	.narrow = &architecture_i386,
	.decode = x86_describe,
	.recognise = recognise,
	.is_goroutine_base = is_goroutine_base,
	.row_of_go_frame = row_of_go_frame,
	.follows_first_call = follows_first_call,
};
