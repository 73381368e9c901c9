#include "unwind/x86_decode.h"

/*
 * One letter for each opcode, in rows of 16. With a ModRM byte, which of its operands it writes:
 *   r  reg    m  r/m    x  both    n  no general register    g  as reg selects
 * Without one:
 *   o  the register in the opcode    .  none that it names    !  we cannot go past it
 */
/* clang-format off */
static const char one_byte_forms[] =
	"mmrr..!!mmrr..!!" "mmrr..!!mmrr..!!" "mmrr..!!mmrr..!!" "mmrr..!!nnnn..!!"
	"oooooooooooooooo" "........oooooooo" "!!!r!!!!.r.r!!!!" "................"
	"gg!gnnxxmmrrmr!m" "oooooooo..!....." "................" "oooooooooooooooo"
	"mm..!!mm!.!!!.!!" "mmmm!!!.nnnnnnnn" "....!!!!..!.!!!!" "!!!!!.gg..!!..mg";
static const char two_byte_forms[] =
	"!nrr!.!!!!!!!n.!" "nnnnnnnnnnnnnnnn" "!!!!!!!!nnnnrrnn" "!.!.!!!!!!!!!!!!"
	"rrrrrrrrrrrrrrrr" "rnnnnnnnnnnnnnnn" "nnnnnnnnnnnnnnnn" "nnnnnnn.rrnnnnmn"
	"................" "mmmmmmmmmmmmmmmm" "!!.nmm!!!!!mmmmr" "mmrmrrrrr!mmrrrr"
	"xxnnnrnmoooooooo" "nnnnnnnrnnnnnnnn" "nnnnnnnnnnnnnnnn" "nnnnnnnnnnnnnnn!";
/* The size of the immediate: z is 2 or 4, v is 2, 4 or 8, a is an address's, and t a TEST's, if it is one. */
static const char one_byte_immediates[] =
	"00001z0000001z00" "00001z0000001z00" "00001z0000001z00" "00001z0000001z00"
	"0000000000000000" "0000000000000000" "00000000zz110000" "1111111111111111"
	"1z01000000000000" "0000000000000000" "aaaa00001z000000" "11111111vvvvvvvv"
	"1120001z00000100" "0000000000000000" "1111000044010000" "000000tt00000000";
/* clang-format on */

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

struct prefixes {
	bool is_64_bit; /* the code, so 0x40 to 0x4f are prefixes */
	unsigned rex;
	bool is_vector;	   /* VEX or EVEX */
	uint8_t third;	   /* the register that those name */
	bool repeats;	   /* it has 0xf3, which also selects among vector instructions */
	bool is_segmented; /* its address is not the sum that it seems to be */
};

/* They hold the bits of REX inverted. */
static uint16_t read_vector_opcode(struct cursor *code, uint8_t escape, struct prefixes *prefixes)
{
	unsigned first = cursor_u8(code), second = escape == 0xc5 ? first & 0x7f : cursor_u8(code);
	unsigned map = escape == 0xc5 ? 1 : first & (escape == 0x62 ? 7 : 31);

	prefixes->is_vector = true;
	prefixes->rex = (~first >> 5 & (escape == 0xc5 ? REX_R : 7)) | (second >> 4 & REX_W);
	prefixes->repeats = (second & 3) == 2;
	prefixes->third = ~second >> 3 & 15;
	if (escape == 0x62)
		cursor_u8(code);
	return (uint16_t)((map ?: 4) << 8 | cursor_u8(code));
}

static uint16_t read_opcode(struct cursor *code, struct prefixes *prefixes, bool *is_narrow)
{
	uint8_t byte = cursor_u8(code);

	for (; byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte);
	     byte = cursor_u8(code)) {
		*is_narrow |= byte == 0x66;
		prefixes->repeats |= byte == 0xf3;
		prefixes->is_segmented |= byte == 0x64 || byte == 0x65 || byte == 0x67;
	}
	if (byte >> 4 == 4 && prefixes->is_64_bit) {
		prefixes->rex = byte;
		byte = cursor_u8(code);
	}
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62)
		return read_vector_opcode(code, byte, prefixes);
	if (byte != 0x0f)
		return byte;
	byte = cursor_u8(code);
	if (byte == 0x38 || byte == 0x3a)
		return (byte == 0x38 ? 0x200 : 0x300) | cursor_u8(code);
	return 0x100 | byte;
}

static char form_of(uint16_t opcode, const struct prefixes *prefixes)
{
	const bool is_vector = prefixes->is_vector;

	if (opcode < 0x100)
		return one_byte_forms[opcode];
	if (opcode == 0x193 && is_vector) /* from a mask register */
		return 'r';
	if ((opcode >> 4 == 0x14 || opcode >> 4 == 0x19) && is_vector) /* on mask registers */
		return 'n';
	if (opcode == 0x17e && prefixes->repeats) /* between vector registers */
		return 'n';
	if (opcode < 0x200)
		return two_byte_forms[opcode & 0xff];
	if (opcode >= 0x500 && opcode < 0x700) /* on numbers of half precision */
		return 'x';
	if (opcode >= 0x400)
		return '!';
	if ((opcode & 0xff) >= 0xf0) /* arithmetic on general registers: crc32, mulx, rorx... */
		return 'r';
	return opcode >= 0x314 && opcode <= 0x317 ? 'm' : 'n';
}

static int64_t read_signed(struct cursor *code, int size)
{
	switch (size) {
	case 1:
		return (int8_t)cursor_u8(code);
	case 2:
		return (int16_t)cursor_u16(code);
	case 4:
		return (int32_t)cursor_u32(code);
	default:
		return size ? (int64_t)cursor_u64(code) : 0;
	}
}

static void read_operands(struct cursor *code, unsigned rex, struct instruction *instruction)
{
	unsigned modrm = cursor_u8(code), mode = modrm >> 6, low = modrm & 7;
	bool has_sib = mode != 3 && low == 4, has_index = false;

	instruction->reg = (uint8_t)((modrm >> 3 & 7) | (rex & REX_R) << 1);
	if (has_sib) {
		unsigned sib = cursor_u8(code);

		has_index = (sib >> 3 & 7) != 4 || rex & REX_X;
		low = sib & 7;
	}
	uint8_t number = (uint8_t)(low | (rex & REX_B) << 3);

	if (mode == 3) {
		instruction->rm = number;
	} else if (mode == 0 && low == 5) {
		instruction->base = has_sib ? ENCODED_NONE : ENCODED_RIP;
		instruction->displacement = read_signed(code, 4);
	} else {
		instruction->base = has_index ? ENCODED_NONE : number;
		instruction->displacement = read_signed(code, mode == 2 ? 4 : (int)mode);
	}
}

static int immediate_size(const struct instruction *instruction, bool is_64_bit)
{
	uint16_t opcode = instruction->opcode;
	int usual = instruction->is_narrow && !instruction->is_wide ? 2 : 4;

	if (opcode >> 4 == 0x18)
		return 4;
	if (opcode >= 0x200)
		return opcode >> 8 == 3;
	if (opcode >= 0x100)
		return opcode > 0x100 &&
		       strchr("\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6", opcode & 0xff);
	switch (one_byte_immediates[opcode]) {
	case 'z':
		return usual;
	case 'a':
		return is_64_bit ? 8 : 4;
	case 'v':
		return instruction->is_wide && is_64_bit ? 8 : usual;
	case 't':
		return (instruction->reg & 7) > 1 ? 0 : opcode & 1 ? usual : 1;
	default:
		return one_byte_immediates[opcode] - '0';
	}
}

static bool group_writes(const struct instruction *instruction)
{
	unsigned operation = instruction->reg & 7;

	if (instruction->opcode == 0xff) /* inc and dec */
		return operation < 2;
	if (instruction->opcode >= 0xf6) /* not and neg */
		return operation == 2 || operation == 3;
	return operation != 7; /* all but cmp */
}

static bool is_one_of(uint16_t opcode, unsigned map, const char *opcodes)
{
	return opcode >> 8 == map && opcode & 0xff && strchr(opcodes, opcode & 0xff);
}

/* The registers that an instruction changes without naming them. */
static uint32_t written_in_silence(const struct instruction *it)
{
	enum {
		A = 1 << 0,
		C = 1 << 1,
		D = 1 << 2,
		B = 1 << 3,
		SI = 1 << 6,
		DI = 1 << 7
	};
	const uint16_t opcode = it->opcode;

	if (opcode == 0x105) /* syscall */
		return A | C | 1 << 11;
	if (opcode == 0x1a2) /* cpuid */
		return A | B | C | D;
	if (is_one_of(opcode, 1, "\x01\x31\x33\xc7") || is_one_of(opcode, 3, "\x61\x63") ||
	    (opcode >= 0xe0 && opcode <= 0xe2))
		return A | C | D;
	if (opcode >= 0xa4 && opcode <= 0xaf && opcode >> 1 != 0xa8 >> 1) /* on strings */
		return A | C | SI | DI;
	if (opcode == 0x99 || (opcode >> 1 == 0xf6 >> 1 && (it->reg & 7) >= 4)) /* mul and div */
		return A | D;
	return (opcode < 0x38 && (opcode & 7) >= 4) || (opcode >> 3 == 0x90 >> 3 && it->reg) ||
			       is_one_of(opcode, 0, "\x98\x9f\xcd\xa0\xa1\xdf") ||
			       is_one_of(opcode, 1, "\xb0\xb1")
		       ? A
		       : 0;
}

/* Without a REX prefix, the numbers from 4 to 7 mean the second bytes of the first registers. */
static bool writes_byte(uint16_t opcode)
{
	return (opcode < 0x40 && !(opcode & 1)) || opcode >> 3 == 0xb0 >> 3 ||
	       opcode >> 4 == 0x19 ||
	       is_one_of(opcode, 0, "\x80\x86\x88\x8a\xc0\xc6\xd0\xd2\xf6\xfe") ||
	       is_one_of(opcode, 1, "\xb0\xc0");
}

bool x86_decode(struct cursor *code, bool is_64_bit, struct instruction *instruction)
{
	struct prefixes prefixes = { .is_64_bit = is_64_bit };

	*instruction = (struct instruction){ .rm = ENCODED_NONE, .base = ENCODED_NONE };
	uint16_t opcode = read_opcode(code, &prefixes, &instruction->is_narrow);
	char form = form_of(opcode, &prefixes);

	instruction->opcode = opcode;
	instruction->is_wide = is_64_bit ? prefixes.rex & REX_W : !instruction->is_narrow;
	if (form == '.' || form == 'o')
		instruction->reg = (uint8_t)((opcode & 7) | (prefixes.rex & REX_B) << 3);
	else
		read_operands(code, prefixes.rex, instruction);
	instruction->immediate = read_signed(code, immediate_size(instruction, is_64_bit));

	if (prefixes.is_segmented)
		instruction->base = ENCODED_NONE;
	if (form == 'r' || form == 'x' || (form == 'o' && (opcode != 0x90 || instruction->reg)))
		instruction->written |= 1U << instruction->reg;
	if (form == 'm' || form == 'x' || (form == 'g' && group_writes(instruction)))
		instruction->written |= 1U << instruction->rm;
	if (prefixes.is_vector && (opcode == 0x2f3 || opcode == 0x2f6)) /* blsr and kin, and mulx */
		instruction->written |= 1U << prefixes.third;
	if (!prefixes.rex && !prefixes.is_vector && writes_byte(opcode))
		instruction->written = (instruction->written | instruction->written >> 4) & 15;
	instruction->written |= written_in_silence(instruction);
	return form != '!' && !code->failed;
}
