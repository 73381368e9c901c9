#include "unwind/architecture.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32
};

#define MOV_X0_TO_X0 UINT32_C(0xaa0003e0)
#define RET UINT32_C(0xd65f03c0)
#define MOV_RT_SIGRETURN_TO_X8 UINT32_C(0xd2801168)
#define SVC_0 UINT32_C(0xd4000001)

/* In a signal frame, x0 follows the siginfo, the ucontext's start and the fault address. */
enum {
	SAVED_REGISTERS_AT = 128 + 176 + 8
};
/* The instructions that are looked at in search of a return, and of the end of a prologue. */
enum {
	SEARCH_LIMIT = 256,
	PROLOGUE_LIMIT = 12
};

static bool is_call(uint32_t instruction)
{
	return instruction >> 26 == 0x25;
}

static bool fetch(struct code code, uint64_t address, uint32_t *instruction)
{
	return code_fetch(code, address, instruction, sizeof(*instruction)) == sizeof(*instruction);
}

static bool follows_call(struct code code, uint64_t address)
{
	uint32_t call;

	/* The second is blr, with or without pointer authentication. */
	return !fetch(code, address - 4, &call) || is_call(call) ||
	       (call & 0xfefff000) == 0xd63f0000;
}

/* The vDSO's return from a signal handler has no tables. */
static bool is_signal_return(const struct image *image, uint64_t address)
{
	uint32_t code[2];

	return code_read(image, address, code, sizeof(code)) && code[0] == MOV_RT_SIGRETURN_TO_X8 &&
	       code[1] == SVC_0;
}

/* The distance that a branch holds in `width` bits, from bit `low` up. */
static uint64_t branch_distance(uint32_t instruction, int low, int width)
{
	return (uint64_t)((int32_t)(instruction << (32 - low - width)) >> (32 - width)) * 4;
}

/* For any instruction but a direct jump. It errs towards true. */
static bool may_disturb_frame(uint32_t instruction)
{
	uint32_t target = instruction & 31, base = instruction >> 5 & 31;
	bool is_system = (instruction & 0xffc00000) == 0xd5000000; /* hints and barriers too */

	if (!instruction || target == FP || target == LR)
		return true;
	if ((instruction & 0x1c000000) == 0x14000000) /* calls, indirect jumps and traps */
		return !is_system;
	if ((instruction & 0x0a000000) == 0x08000000) { /* loads and stores */
		uint32_t second = instruction >> 10 & 31;
		bool is_pair = (instruction & 0x38000000) == 0x28000000;

		return base == SP || (is_pair && (second == FP || second == LR));
	}
	/* Register 31 discards the result of what sets the flags. Otherwise it may be the stack. */
	bool is_comparison = (instruction & 0x3f000000) == 0x31000000 ||
			     (instruction & 0x3f000000) == 0x2b000000 ||
			     (instruction & 0x7f800000) == 0x72000000 ||
			     (instruction & 0x7f000000) == 0x6a000000;

	return target == SP && !is_comparison;
}

/* Where the code can go next without disturbing the frame. Returns how many places that is. */
static size_t successors(uint32_t instruction, uint64_t address, uint64_t next[2])
{
	next[0] = address + 4;
	if ((instruction & 0xfc000000) == 0x14000000) { /* b */
		next[0] = address + branch_distance(instruction, 0, 26);
		return 1;
	}
	if ((instruction & 0xff000000) == 0x54000000 || /* b.cond */
	    (instruction & 0x7e000000) == 0x34000000) { /* cbz and cbnz */
		next[1] = address + branch_distance(instruction, 5, 19);
		return 2;
	}
	if ((instruction & 0x7e000000) == 0x36000000) { /* tbz and tbnz */
		next[1] = address + branch_distance(instruction, 5, 14);
		return 2;
	}
	return !may_disturb_frame(instruction);
}

/*
 * Whether some path from here returns without touching the stack or the link register, which are
 * then as the caller left them. The vDSO has no tables, and its clocks are such functions.
 */
static bool returns_without_frame(struct code code, uint64_t address)
{
	uint64_t reached[SEARCH_LIMIT] = { address }, next[2];
	uint32_t instruction;

	for (size_t done = 0, count = 1; done < count; done++) {
		if (!fetch(code, reached[done], &instruction))
			continue;
		if (instruction == RET)
			return true;
		for (size_t i = successors(instruction, reached[done], next); i-- > 0;) {
			size_t known = 0;

			while (known < count && reached[known] != next[i])
				known++;
			if (known == count && count < SEARCH_LIMIT)
				reached[count++] = next[i];
		}
	}
	return false;
}

/* Whether the function has yet to point the frame pointer at its own record, by add x29, sp, N. */
static bool is_in_prologue(struct code code, uint64_t address)
{
	uint32_t instruction;

	for (int left = PROLOGUE_LIMIT; left-- && fetch(code, address, &instruction);
	     address += 4) {
		if ((instruction & 0xffc003ff) == (0x91000000 | SP << 5 | FP))
			return true;
		if (is_call(instruction) || instruction == RET)
			break;
	}
	return false;
}

static bool follow_code(struct code code, uint64_t address, bool is_exact, struct row *row)
{
	*row = (struct row){ .frame_register = SP, .return_column = LR };
	return is_exact && (returns_without_frame(code, address) ||
			    (is_in_prologue(code, address) && row_without_way_out(row)));
}

static bool infer_row(const struct image *image, uint64_t address, bool is_exact, struct row *row)
{
	*row = (struct row){ .frame_register = SP, .return_column = LR };
	if (is_signal_return(image, is_exact ? address : address + 1) ||
	    (is_exact && is_signal_return(image, address - 4))) {
		for (int32_t i = 0; i <= PC; i++)
			row->columns[i] =
				(struct column){ RECOVER_AT_OFFSET, SAVED_REGISTERS_AT + 8 * i };
		row->return_column = PC;
		row->is_signal_frame = true;
		return true;
	}
	/* In a stub, the stack and the link register are as the caller left them. */
	return (is_exact && code_linkage_table(image, address)) ||
	       follow_code((struct code){ .image = image }, address, is_exact, row);
}

static uint64_t measure_code(const struct image *image, uint64_t address, uint64_t room)
{
	uint64_t size = 0, reach = 0, next[2];
	uint32_t instruction;

	while (size < room && code_read(image, address + size, &instruction, sizeof(instruction))) {
		const bool is_jump = (instruction & 0xfc000000) == 0x14000000;

		for (size_t i = successors(instruction, address + size, next); i-- > 0;)
			if (next[i] - address < room)
				reach = MAX(reach, next[i] - address);
		size += sizeof(instruction);
		if ((instruction == RET || is_jump) && reach < size)
			break;
	}
	return MIN(MAX(size, 1), room);
}

static bool may_jump_out(const struct image *image, uint64_t start, uint64_t size)
{
	uint32_t code[SEARCH_LIMIT];
	uint64_t next[2];

	if (size > sizeof(code) || !code_read(image, start, code, size))
		return true;
	for (size_t at = 0; at < size / 4; at++) {
		if ((code[at] & 0xfefff000) == 0xd61f0000) /* br */
			return true;
		for (size_t i = successors(code[at], start + 4 * at, next); i-- > 0;)
			if (next[i] - start > size)
				return true;
	}
	return false;
}

static bool find_callee(const struct image *image, uint64_t return_address, uint64_t *callee)
{
	uint32_t call;

	if (!code_read(image, return_address - 4, &call, sizeof(call)) || !is_call(call))
		return false;
	/* The low 26 bits count instructions, and have a sign. */
	*callee = return_address - 4 + (uint64_t)((int64_t)(int32_t)(call << 6) / 16);
	return true;
}

/*
 * A Go function saves the link register at the bottom of its frame, and the frame pointer just
 * below. Until it has a frame, both are still in their registers.
 */
static void row_of_go_frame(const struct go_frame *frame, struct row *row)
{
	*row = (struct row){ .frame_register = SP,
			     .frame_value = frame->size,
			     .return_column = LR };
	if (frame->switches_stacks) {
		row_without_way_out(row);
	} else if (frame->size) {
		row->columns[LR] = (struct column){ RECOVER_AT_OFFSET, (int32_t)-frame->size };
		row->columns[FP] = (struct column){ RECOVER_AT_OFFSET, (int32_t)-frame->size - 8 };
	}
}

/* It follows no call, but the move that Go takes for a NOP. */
static bool is_goroutine_base(const struct image *image, uint64_t return_address)
{
	uint32_t code[2];

	return code_read(image, return_address - 4, code, sizeof(code)) &&
	       code[0] == MOV_X0_TO_X0 && is_call(code[1]);
}

const struct architecture architecture_arm64 = {
	.name = "aarch64",
	.machine = EM_AARCH64,
	.register_mask = (UINT64_C(1) << 33) - 1,
	.frame_mask = UINT64_C(0xf) << FP,
	.dwarf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
			   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
			   22, 23, 24, 25, 26, 27, 28, FP, LR, SP, REGISTER_PC },
	.stack_register = SP,
	.frame_register = FP,
	.return_column = LR,
	.pc_register = PC,
	.has_link_register = true,
	/* Pointer authentication signs a return address in the bits above the 48 of user space. */
	.address_mask = (UINT64_C(1) << 48) - 1,
	.infer_row = infer_row,
	.follow_code = follow_code,
	.follows_call = follows_call,
	.measure_code = measure_code,
	.may_jump_out = may_jump_out,
	.find_callee = find_callee,
	.is_goroutine_base = is_goroutine_base,
	.row_of_go_frame = row_of_go_frame,
};
