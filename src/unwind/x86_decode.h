/* Decoding x86 instructions, as far as following a function's use of its stack needs. */
#pragma once

#include "base/cursor.h"

/* Registers are numbered as instructions number them, which is not as DWARF does. */
enum {
	ENCODED_RBX = 3,
	ENCODED_RSP = 4,
	ENCODED_RBP = 5,
	ENCODED_RIP = 16,
	ENCODED_NONE = 17
};

struct instruction {
	uint16_t opcode; /* with 0x100, 0x200 or 0x300 for the maps behind 0f, 0f 38 and 0f 3a */
	bool is_wide;	 /* its operands are whole words */
	bool is_narrow;	 /* it has the prefix for 16 */
	uint8_t reg;	 /* in ModRM, or in the opcode; some take its low 3 bits for more opcode */
	uint8_t rm;	 /* the other operand, if that is a register */
	uint8_t base; /* if it is memory at this + displacement; ENCODED_RIP for a fixed address */
	int64_t displacement;
	int64_t immediate;
	uint32_t written; /* a bit for each general register that it may change, except by a push or
			     a call */
};

/* Moves the cursor past one instruction. False for one that is unknown, or that always traps. */
MUST_CHECK bool x86_decode(struct cursor *code, bool is_64_bit, struct instruction *instruction);
