#include <dwarf.h>

#include "unwind/architecture.h"
#include "unwind/x86_64_scan.h"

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

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define CALL "\xe8"
#define NOP "\x90"
#define INT3 "\xcc"
#define RET "\xc3"
#define SYSCALL "\x0f\x05"
#define TEST_RAX "\x48\x85\xc0"
#define TEST_RDI "\x48\x85\xff"
#define JUMP_IF_LESS "\x7c"
#define SKIP_ONE_IF_ZERO "\x74\x01"
#define MOV_RBX_TO_RSP "\x48\x89\xdc"
#define LOAD_RDI_FROM_STACK "\x48\x8b\x3c\x24"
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

static bool infer_scanned_row(struct code code, uint64_t address, bool is_exact, struct row *row)
{
	struct scanned_frame frame;

	if (!x86_64_scan(code, address + !is_exact, !is_exact, &frame))
		return frame.lacks_record && row_without_way_out(row);
	row_after_pushing(row, 0);
	row->frame_register = frame.is_from_frame_pointer ? RBP : RSP;
	row->frame_value += frame.return_offset;
	if (frame.has_saved_frame_pointer)
		row->columns[RBP] =
			(struct column){ RECOVER_AT_OFFSET,
					 (int32_t)(frame.frame_pointer_offset - row->frame_value) };
	/* The scan does not follow the other registers that a function must preserve. */
	row->columns[RBX].how = RECOVER_UNDEFINED;
	for (int number = R12; number <= R15; number++)
		row->columns[number].how = RECOVER_UNDEFINED;
	return true;
}

static bool follow_code(struct code source, uint64_t address, bool is_exact, struct row *row)
{
	unsigned char code[8];

	if (infer_scanned_row(source, address, is_exact, row))
		return true;
	/* At a function's start, the frame pointer is still its caller's. */
	if (!is_exact || code_fetch(source, address, code, sizeof(code)) != sizeof(code))
		return false;
	if (code_is(code, ENDBR64 PUSH_RBP MOV_RSP_TO_RBP) ||
	    code_is(code, PUSH_RBP MOV_RSP_TO_RBP))
		return row_after_pushing(row, 0);
	return code_is(code, MOV_RSP_TO_RBP) && row_after_pushing(row, 1);
}

static bool uses_frame_record(struct code code, uint64_t return_address)
{
	struct scanned_frame frame;

	return !x86_64_scan(code, return_address, true, &frame) && frame.uses_frame_pointer;
}

static bool infer_row(const struct image *image, uint64_t address, bool is_exact, struct row *row)
{
	const struct image_part *table = code_linkage_table(image, address);

	if (table && is_exact)
		return infer_stub_row(image, table, address, row);
	return (is_exact && infer_clone_row(image, address, row)) ||
	       follow_code((struct code){ .image = image }, address, is_exact, row);
}

/* A Go function that has a frame keeps a frame pointer, which survives a switch of stacks. */
static void row_of_go_frame(const struct go_frame *frame, struct row *row)
{
	row_after_pushing(row, frame->switches_stacks ? 1 : frame->size / 8);
	if (frame->switches_stacks)
		row->frame_register = RBP;
	if (frame->size)
		row->columns[RBP] = (struct column){ RECOVER_AT_OFFSET, -16 };
	else if (frame->switches_stacks)
		row_without_way_out(row);
}

/*
 * makecontext() has the function return to code that begins by taking the next context's address.
 */
static bool is_context_base(const struct image *image, uint64_t return_address)
{
	unsigned char code[16];

	return code_read(image, return_address, code, sizeof(code)) &&
	       code_is(code + (code_is(code, ENDBR64) ? 4 : 0),
		       MOV_RBX_TO_RSP LOAD_RDI_FROM_STACK TEST_RDI);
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

static bool find_callee(const struct image *image, uint64_t return_address, uint64_t *callee)
{
	unsigned char call[5];

	if (!code_read(image, return_address - sizeof(call), call, sizeof(call)) ||
	    !code_is(call, CALL))
		return false;
	*callee = return_address + (uint64_t)(int32_t)load_u32(call + 1);
	return true;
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
	.address_mask = UINT64_MAX,
	.infer_row = infer_row,
	.follow_code = follow_code,
	.uses_frame_record = uses_frame_record,
	.follows_call = x86_64_follows_call,
	.measure_code = x86_64_measure,
	.measure_frame = x86_64_measure_frame,
	.may_jump_out = x86_64_may_jump_out,
	.find_callee = find_callee,
	.is_goroutine_base = is_goroutine_base,
	.is_context_base = is_context_base,
	.row_of_go_frame = row_of_go_frame,
	.follows_first_call = follows_first_call,
};
