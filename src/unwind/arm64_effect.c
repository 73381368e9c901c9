/* The effects of arm64 instructions. Their classes are regular enough to need no table. */
#include "unwind/arm64.h"

#define NOP UINT32_C(0xd503201f)

enum {
	/* What register 31 is where it is not the stack pointer. */
	ZERO = 31,
	/*
	 * In instructions: how far before its use the size of a large frame is put in a register.
	 */
	CONSTANT_REACH = 8
};

static uint32_t field(uint32_t instruction, int low, int width)
{
	return instruction >> low & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t instruction, int low, int width)
{
	return (int32_t)(instruction << (32 - low - width)) >> (32 - width);
}

static bool is(uint32_t instruction, uint32_t mask, uint32_t pattern)
{
	return (instruction & mask) == pattern;
}

static void spoil_unless_zero(struct effect *effect, uint32_t number)
{
	if (number != ZERO)
		effect_spoil(effect, number);
}

static void describe_indirect_flow(uint32_t it, struct effect *effect)
{
	const uint32_t operation = field(it, 21, 3), number = field(it, 5, 5);

	/* Tail calls and stubs jump through the two registers that no call preserves. */
	effect->is_tail_call = operation == 0 && (number == 16 || number == 17);
	effect->flow = operation == 1				? FLOW_CALL
		       : operation == 2 || effect->is_tail_call ? FLOW_RETURN
		       : operation == 0				? FLOW_COMPUTED
								: FLOW_STOP;
	effect->via = (uint8_t)number;
	if (operation == 2 && number != ZERO && number != LR)
		effect_add(effect, ACTION_SET, LR, number, 0);
}

static void describe_flow(uint32_t it, uint64_t address, struct effect *effect)
{
	int64_t distance = 0;

	if (is(it, 0x7c000000, 0x14000000)) { /* b and bl */
		effect->flow = it >> 31 ? FLOW_CALL : FLOW_JUMP;
		distance = signed_field(it, 0, 26);
	} else if (is(it, 0xff000000, 0x54000000) || is(it, 0x7c000000, 0x34000000)) {
		effect->flow = FLOW_BRANCH;
		distance = signed_field(it, 5, is(it, 0x7e000000, 0x36000000) ? 14 : 19); /* tbz */
	} else if (is(it, 0xfe000000, 0xd6000000)) {
		describe_indirect_flow(it, effect);
	} else if (is(it, 0xffe0001f, 0xd4000001)) { /* svc */
		effect_spoil(effect, 0);
	} else if (is(it, 0xffe00000, 0xd5200000)) { /* mrs */
		spoil_unless_zero(effect, field(it, 0, 5));
	} else if (!is(it, 0xffe00000, 0xd5000000)) { /* hints and barriers do nothing */
		effect->flow = FLOW_STOP;
	}
	if (effect_jumps(effect) || distance)
		effect->target = address + (uint64_t)(4 * distance);
	if (effect->flow == FLOW_CALL)
		effect_spoil(effect, LR);
}

struct access {
	bool is_load;
	bool is_general; /* and not of vector registers */
	bool is_word;
	int64_t offset;
	int64_t change; /* of the base, afterwards */
	size_t count;
	uint32_t numbers[2];
};

static void describe_access(uint32_t base, const struct access *access, struct effect *effect)
{
	/* A load that replaces its own base comes last. */
	const size_t first = access->count == 2 && access->numbers[0] == base;

	for (size_t i = 0; access->is_general && i < access->count; i++) {
		const size_t which = i ^ first;
		const uint32_t number = access->numbers[which];

		if (access->is_word && number != ZERO)
			effect_add(effect, access->is_load ? ACTION_LOAD : ACTION_STORE, number,
				   base, access->offset + 8 * (int64_t)which);
		else if (access->is_load)
			spoil_unless_zero(effect, number);
	}
	if (access->change)
		effect_add(effect, ACTION_SET, base, base, access->change);
	effect->reaches_frame = base == FP && access->offset < 0;
}

/* `indexing` is 1 to change the base after the access, and 3 before it. */
static void index_by(struct access *access, uint32_t indexing, int64_t offset)
{
	access->offset = indexing == 1 ? 0 : offset;
	access->change = indexing & 1 ? offset : 0;
}

static void describe_memory(uint32_t it, struct effect *effect)
{
	const uint32_t size = it >> 30, operation = field(it, 22, 2), base = field(it, 5, 5);
	struct access access = { .is_general = !field(it, 26, 1),
				 .count = 1,
				 .numbers = { field(it, 0, 5), field(it, 10, 5) } };

	if (is(it, 0x38000000, 0x28000000)) { /* a pair */
		access.count = 2;
		access.is_load = operation & 1;
		access.is_word = size == 2;
		index_by(&access, field(it, 23, 2),
			 signed_field(it, 15, 7) * (4 << (access.is_general ? size >> 1 : size)));
	} else if (is(it, 0x3b000000, 0x39000000) || is(it, 0x3b200000, 0x38000000)) {
		access.is_load = operation && !(size == 3 && operation == 2); /* a prefetch */
		access.is_word = size == 3 && operation < 2;
		if (field(it, 24, 1))
			access.offset = (int64_t)field(it, 10, 12) << size;
		else
			index_by(&access, field(it, 10, 2), signed_field(it, 12, 9));
	} else if (is(it, 0xbe800000, 0x0c800000)) { /* vector structures, which move their base */
		effect_spoil(effect, base);
	} else if (is(it, 0x3f000000, 0x08000000)) { /* exclusive and ordered ones */
		access.count = 2;
		access.is_load = operation & 1;
		spoil_unless_zero(effect, field(it, 16, 5));
	} else { /* by a register's offset, by the pc, or atomic */
		access.is_load = !is(it, 0x3be00c00, 0x38200800);
	}
	describe_access(base, &access, effect);
}

/* The constant that a movz, shortly before `address`, has put in a register. */
static bool find_constant(struct code_reader *reader, uint64_t address, uint32_t number,
			  int64_t *value)
{
	for (uint64_t back = 1; back <= CONSTANT_REACH; back++) {
		struct cursor bytes = code_at(reader, address - 4 * back);
		const uint32_t it = cursor_u32(&bytes);

		*value = field(it, 5, 16);
		if (field(it, 0, 5) == number)
			return is(it, 0x7fe00000, 0x52800000);
	}
	return false;
}

static void describe_arithmetic(struct code_reader *reader, uint64_t address, uint32_t it,
				struct effect *effect)
{
	const uint32_t target = field(it, 0, 5), first = field(it, 5, 5), second = field(it, 16, 5);
	const int sign = field(it, 30, 1) ? -1 : 1;
	int64_t constant;

	if (is(it, 0xbf800000, 0x91000000)) /* add and sub, of a constant */
		effect_add(effect, ACTION_SET, target, first,
			   sign * ((int64_t)field(it, 10, 12) << 12 * field(it, 22, 1)));
	else if (is(it, 0xffe0ffe0, 0xaa0003e0) && target != ZERO && second != ZERO) /* mov */
		effect_add(effect, ACTION_SET, target, second, 0);
	else if (is(it, 0xbfe0fc00, 0x8b206000) && first == SP &&
		 find_constant(reader, address, second, &constant))
		effect_add(effect, ACTION_SET, target, first, sign * constant);
	/* Only sums, and logic with a constant, can have the stack pointer as their target. */
	else if (is(it, 0x3f800000, 0x11000000) || is(it, 0x3fe00000, 0x0b200000) ||
		 (is(it, 0x1f800000, 0x12000000) && field(it, 29, 2) != 3))
		effect_spoil(effect, target);
	else if (!is(it, 0x1fe00000, 0x1a400000)) /* a conditional comparison has no target */
		spoil_unless_zero(effect, target);
}

static void describe_vector(uint32_t it, struct effect *effect)
{
	const uint32_t conversion = field(it, 16, 3);

	if (is(it, 0xff20f000, 0x04205000)) /* addvl and its kin */
		effect_spoil(effect, field(it, 0, 5));
	else if (is(it, 0xff20f000, 0x0420e000) || /* counts of elements */
		 is(it, 0xbfe0ec00, 0x0e002c00) || /* smov and umov */
		 ((is(it, 0x7f20fc00, 0x1e200000) || is(it, 0x7f200000, 0x1e000000)) &&
		  conversion != 2 && conversion != 3 && conversion != 7))
		spoil_unless_zero(effect, field(it, 0, 5));
}

/* musl ends a thread with that system call, and puts no trap after it. */
static bool is_exit(struct code_reader *reader, uint64_t address, uint32_t it)
{
	const uint32_t system_call = 0xd4000001, choice_of_exit = 0xd2800ba8; /* mov x8, #93 */

	if (it != system_call)
		return false;
	struct cursor before = code_at(reader, address - sizeof(it));

	return cursor_u32(&before) == choice_of_exit;
}

bool arm64_describe(struct code_reader *reader, uint64_t address, struct effect *effect)
{
	struct cursor bytes = code_at(reader, address);
	const uint32_t it = cursor_u32(&bytes), class = field(it, 25, 4);

	if (class < 2 || class == 3 || address % 4)
		return false;
	effect->size = sizeof(it);
	effect->is_padding = it == NOP;
	if (is_exit(reader, address, it))
		effect->flow = FLOW_STOP;
	else if (class >> 1 == 5)
		describe_flow(it, address, effect);
	else if ((class & 5) == 4)
		describe_memory(it, effect);
	else if (class >> 1 == 4 || (class & 7) == 5)
		describe_arithmetic(reader, address, it, effect);
	else
		describe_vector(it, effect);
	return true;
}
