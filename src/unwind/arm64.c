#include "unwind/arm64.h"
#include "unwind/architecture.h"

#define MOV_X0_TO_X0 UINT32_C(0xaa0003e0)
#define MOV_RT_SIGRETURN_TO_X8 UINT32_C(0xd2801168)
#define SVC_0 UINT32_C(0xd4000001)
#define VECTOR_RECORD_HEADER (UINT64_C(528) << 32 | 0x46508001)

/* In a signal frame, x0 follows the siginfo, the ucontext's start and the fault address. */
enum {
	SAVED_REGISTERS_AT = 128 + 176 + 8,
	/* The first record after those is always that of the vector registers. */
	VECTOR_RECORD_AT = SAVED_REGISTERS_AT + 280,
	SIGNAL_FRAME_SIZE = VECTOR_RECORD_AT + 4096
};

static bool is_call(uint32_t instruction)
{
	return instruction >> 26 == 0x25;
}

/* The vDSO's return from a signal handler has no tables. */
static bool is_signal_return(const struct image *image, uint64_t address)
{
	uint32_t code[2];

	return code_read(image, address, code, sizeof(code)) && code[0] == MOV_RT_SIGRETURN_TO_X8 &&
	       code[1] == SVC_0;
}

static bool is_in_signal_frame(const struct window *window, uint64_t start, uint64_t address)
{
	uint64_t header;

	return address - start < SIGNAL_FRAME_SIZE &&
	       window_load(window, start + VECTOR_RECORD_AT, &header) &&
	       header == VECTOR_RECORD_HEADER;
}

static bool recognise(const struct image *image, uint64_t address, bool is_exact, struct row *row)
{
	*row = (struct row){ .frame_register = SP, .return_column = LR };
	if (is_signal_return(image, is_exact ? address : address + 1) ||
	    (is_exact &&
	     (is_signal_return(image, address - 4) || is_signal_return(image, address - 8)))) {
		for (int32_t i = 0; i <= PC; i++)
			row->columns[i] =
				(struct column){ RECOVER_AT_OFFSET, SAVED_REGISTERS_AT + 8 * i };
		row->return_column = PC;
		row->is_signal_frame = true;
		return true;
	}
	/* In a stub, the stack and the link register are as the caller left them. */
	return is_exact && code_linkage_table(image, address);
}

/*
 * A Go function saves the link register at the bottom of its frame, and the frame pointer just
 * below. Until it has a frame, both are still in their registers.
 */
static void row_of_go_frame(const struct go_frame *frame, struct row *row)
{
	const int32_t size = (int32_t)(frame->size & INT32_MAX);

	*row = (struct row){ .frame_register = SP, .frame_value = size, .return_column = LR };
	if (size) {
		row->columns[LR] = (struct column){ RECOVER_AT_OFFSET, -size };
		row->columns[FP] = (struct column){ RECOVER_AT_OFFSET, -size - 8 };
	}
	if ((frame->role == GO_SWITCH || frame->role == GO_CALL_OF_C) && size) {
		row->frame_register = FP;
		row->frame_value += 8;
	} else if (frame->role == GO_PREEMPTION && size) {
		/*
		 * The signal's handler has pushed the link register, and put the pc in its place.
		 */
		row->frame_value += 16;
		row->columns[PC] = (struct column){ RECOVER_AT_OFFSET, -size - 16 };
		row->columns[FP].value -= 16;
		row->columns[LR].value = -16;
		row->return_column = PC;
		row->is_signal_frame = true;
	} else if (frame->role != GO_ORDINARY) {
		row_without_way_out(row);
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
	.preserved = { SP, LR, FP, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28 },
	.preserved_count = 13,
	.word_size = 8,
	.instruction_unit = 4,
	.direct_call_size = 4,
	.has_link_register = true,
	/* Pointer authentication signs a return address in the bits above the 48 of user space. */
	.address_mask = (UINT64_C(1) << 48) - 1,
	.decode = arm64_describe,
	.recognise = recognise,
	.is_in_signal_frame = is_in_signal_frame,
	.is_goroutine_base = is_goroutine_base,
	.row_of_go_frame = row_of_go_frame,
};
