/* Our x86-64 decoder against Zydis, on libraries that are rich in assembly. */
#include <Zydis/Zydis.h>

#include "real_binary.h"
#include "unwind/x86_decode.h"

enum {
	/* A larger library is tried in stretches that add up to this. */
	BYTES_TO_TRY = 1 << 20,
	STRETCH = 1 << 14,
	/* Where data lies among the code, it decodes as anything, but seldom for long. */
	SOUND_RUN = 200,
	FRAME_REGISTERS = 1 << ENCODED_RSP | 1 << ENCODED_RBP
};

/*
 * The general registers that it changes, but for the stack pointer of a push, a call or the like.
 */
static uint32_t written_by(const ZydisDecodedInstruction *it, const ZydisDecodedOperand *operands)
{
	uint32_t written = 0;

	for (const ZydisDecodedOperand *at = operands; at < operands + it->operand_count; at++) {
		if (at->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(at->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		const unsigned number = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
									 at->reg.value) -
					ZYDIS_REGISTER_RAX;

		if (number < 16 && !(at->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
				     FRAME_REGISTERS >> number & 1))
			written |= 1U << number;
	}
	return written;
}

/* We may refuse what traps, and what only the kernel or one vendor's old processors can run. */
static bool is_exotic(const ZydisDecodedInstruction *it)
{
	return it->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
	       it->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP ||
	       it->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
	       it->meta.category == ZYDIS_CATEGORY_PADLOCK || it->mnemonic == ZYDIS_MNEMONIC_UD2;
}

static bool agrees(const unsigned char *bytes, const ZydisDecodedInstruction *it,
		   const ZydisDecodedOperand *operands)
{
	const uint32_t written = written_by(it, operands);
	struct cursor code = cursor_over(bytes, LONGEST_INSTRUCTION);
	struct instruction ours;

	if (is_exotic(it))
		return true;
	return x86_decode(&code, true, &ours) && code.at - bytes == it->length &&
	       !(written & ~ours.written) && !((written ^ ours.written) & FRAME_REGISTERS);
}

/* Counts only what lies well within a run of instructions. */
static void try_stretch(const unsigned char *bytes, uint64_t address, size_t *tried, size_t *wrong)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	size_t run = 0, suspect_at = 0, suspect = 0;
	ZydisDecodedInstruction it;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t at = 0; at < STRETCH - LONGEST_INSTRUCTION; at += run ? it.length : 1) {
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes + at, LONGEST_INSTRUCTION,
							 &it, operands))) {
			run = suspect = 0;
			continue;
		}
		*tried += ++run > SOUND_RUN;
		if (run > SOUND_RUN && !suspect && !agrees(bytes + at, &it, operands)) {
			suspect = run;
			suspect_at = at;
		}
		if (suspect && run == suspect + SOUND_RUN) {
			print_message("%#lx is decoded wrongly\n", address + suspect_at);
			++*wrong;
			suspect = 0;
		}
	}
}

static void lengths_and_changed_registers_are_those_of_zydis(void **state)
{
	const struct subject *subject = *state;
	const struct image_part *text = subject->text;
	static unsigned char bytes[STRETCH];
	size_t tried = 0, wrong = 0;

	if (subject->image->machine != EM_X86_64) {
		print_message("this machine lacks an x86-64 processor\n");
		skip();
	}
	for (uint64_t at = 0; at + STRETCH <= text->size;
	     at += MAX(STRETCH, text->size / (BYTES_TO_TRY / STRETCH))) {
		assert_true(code_read(subject->image, text->address + at, bytes, STRETCH));
		try_stretch(bytes, text->address + at, &tried, &wrong);
	}
	assert_true(tried > 50000);
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ON(lengths_and_changed_registers_are_those_of_zydis,
			"cc -print-file-name=libc.so.6"),
		TEST_ON(lengths_and_changed_registers_are_those_of_zydis,
			"cc -print-file-name=libgmp.so"),
		TEST_ON(lengths_and_changed_registers_are_those_of_zydis,
			"cc -print-file-name=libopenblas.so"),
		TEST_ON(lengths_and_changed_registers_are_those_of_zydis,
			"cc -print-file-name=libx264.so.164"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
