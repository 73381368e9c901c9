/* 32-bit x86. Its rules are not in words of eight bytes, so each step takes a whole row. */
#include "unwind/architecture.h"
#include "unwind/x86_effect.h"

enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI,
	EIP
};

/* A handler returns to one of these. The first drops the signal's number. */
static const struct restorer {
	unsigned char code[8];
	uint8_t size;
	int32_t context_at; /* from the stack pointer at the system call */
} restorers[] = {
	{ "\x58\xb8\x77\0\0\0\xcd\x80", 8, 0 },
	{ "\xb8\xad\0\0\0\xcd\x80", 7, 12 + 128 + 20 },
};

/* The context begins with four segment registers. */
static bool row_of_signal_frame(int32_t context_at, struct row *row)
{
	static const uint8_t saved[] = { EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX };

	*row = (struct row){ .frame_register = ESP, .return_column = EIP, .is_signal_frame = true };
	for (int32_t i = 0; i < (int32_t)COUNT_OF(saved); i++)
		row->columns[saved[i]] =
			(struct column){ RECOVER_AT_OFFSET, context_at + 16 + 4 * i };
	row->columns[EIP] = (struct column){ RECOVER_AT_OFFSET, context_at + 56 };
	return true;
}

static bool recognise(const struct image *image, uint64_t address, bool is_exact, struct row *row)
{
	unsigned char code[8 + 8];

	if (!code_read(image, address + !is_exact - 8, code, sizeof(code)))
		return false;
	for (const struct restorer *it = restorers; it < restorers + COUNT_OF(restorers); it++)
		for (size_t done = 0; done <= (is_exact ? it->size : 0); done++)
			if (memcmp(code + 8 - done, it->code, it->size) == 0)
				return row_of_signal_frame(
					it->context_at + (it == restorers && !done ? 4 : 0), row);
	return false;
}

const struct architecture architecture_i386 = {
	.name = "i386",
	.machine = EM_386,
	.register_mask = 0x1ff,
	.frame_mask = 0x1c0,
	.dwarf_numbers = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REGISTER_PC,
			   [9 ... 32] = REGISTER_NONE },
	.stack_register = ESP,
	.frame_register = EBP,
	.return_column = EIP,
	.pc_register = EIP,
	.preserved = { ESP, EIP, EBP, EBX, ESI, EDI },
	.preserved_count = 6,
	.word_size = 4,
	.instruction_unit = 1,
	.direct_call_size = 5,
	.address_mask = UINT32_MAX,
	.decode = x86_describe,
	.recognise = recognise,
};
