#include "unwind/x86_effect.h"

#include "unwind/architecture.h"
#include "unwind/x86_decode.h"

/* The instruction at hand, and the effect that is being made of it. */
struct subject {
	const struct architecture *architecture;
	struct instruction it;
	struct effect *effect;
};

static bool is_register(uint8_t encoded)
{
	return encoded < ENCODED_RIP;
}

/* DWARF numbers a register as instructions do, but for the first eight of x86-64. */
static unsigned number_of(const struct subject *subject, unsigned encoded)
{
	static const uint8_t reordered[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return encoded < COUNT_OF(reordered) && subject->architecture->word_size == 8
		       ? reordered[encoded]
		       : encoded;
}

/* It does nothing unless `encoded` is a register. */
static void add(const struct subject *subject, enum action_kind kind, uint8_t encoded, uint8_t base,
		int64_t offset)
{
	if (is_register(encoded))
		effect_add(subject->effect, kind, number_of(subject, encoded),
			   number_of(subject, base), offset);
}

static void push(const struct subject *subject, uint8_t encoded)
{
	add(subject, ACTION_STORE, encoded, ENCODED_RSP, -subject->architecture->word_size);
	add(subject, ACTION_SET, ENCODED_RSP, ENCODED_RSP, -subject->architecture->word_size);
}

static void pop(const struct subject *subject, uint8_t encoded)
{
	add(subject, ACTION_LOAD, encoded, ENCODED_RSP, 0);
	if (encoded != ENCODED_RSP)
		add(subject, ACTION_SET, ENCODED_RSP, ENCODED_RSP,
		    subject->architecture->word_size);
}

static void leave_function(const struct subject *subject, int64_t arguments)
{
	const struct architecture *architecture = subject->architecture;

	subject->effect->flow = FLOW_RETURN;
	effect_add(subject->effect, ACTION_LOAD, architecture->return_column,
		   architecture->stack_register, 0);
	add(subject, ACTION_SET, ENCODED_RSP, ENCODED_RSP, architecture->word_size + arguments);
}

/* For opcode 0xff: 2 and 3 call, 4 and 5 jump, and 6 pushes. 0 for any other opcode. */
static unsigned indirect_form(const struct instruction *it)
{
	return it->opcode == 0xff ? it->reg & 7 : 0;
}

/* It goes through the global offset table, or has the needless prefix by which .NET marks one. */
static bool is_tail_call(const struct subject *subject)
{
	const struct instruction *it = &subject->it;

	return indirect_form(it) == 4 &&
	       (it->base == ENCODED_RIP ||
		(subject->architecture->word_size == 8 ? it->is_wide : it->base == ENCODED_RBX));
}

/* This and the next two return false for any instruction that is not of their kind. */
static bool describe_flow(const struct subject *subject, uint64_t next)
{
	const struct instruction *it = &subject->it;
	const unsigned opcode = it->opcode, form = indirect_form(it);
	struct effect *effect = subject->effect;

	effect->is_tail_call = is_tail_call(subject);
	if (opcode >> 4 == 0x7 || opcode >> 4 == 0x18 || (opcode >= 0xe0 && opcode <= 0xe3))
		effect->flow = FLOW_BRANCH;
	else if (opcode == 0xe9 || opcode == 0xeb)
		effect->flow = FLOW_JUMP;
	else if (opcode == 0xe8 || form == 2)
		effect->flow = FLOW_CALL;
	else if (opcode == 0xc3 || opcode == 0xc2 || effect->is_tail_call)
		leave_function(subject, (uint16_t)it->immediate);
	else if (form >= 3 && form != 6)
		effect->flow = form == 4 ? FLOW_COMPUTED : FLOW_STOP;
	if (effect->flow != FLOW_ON && !form)
		effect->target = next + (uint64_t)it->immediate;
	effect->via = is_register(it->rm) ? (uint8_t)number_of(subject, it->rm) : REGISTER_NONE;
	return effect->flow != FLOW_ON;
}

static bool describe_stack_use(const struct subject *subject)
{
	const struct instruction *it = &subject->it;
	const unsigned opcode = it->opcode;

	if (opcode >> 3 == 0x50 >> 3) {
		push(subject, it->reg);
	} else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || indirect_form(it) == 6) {
		push(subject, it->rm);
	} else if (opcode >> 3 == 0x58 >> 3) {
		pop(subject, it->reg);
	} else if (opcode == 0x8f || opcode == 0x9d) {
		pop(subject, it->rm);
	} else if (opcode == 0xc9) { /* leave */
		add(subject, ACTION_SET, ENCODED_RSP, ENCODED_RBP, 0);
		pop(subject, ENCODED_RBP);
	} else if ((opcode == 0x39 || opcode == 0x3b) && is_register(it->rm) &&
		   (it->reg == ENCODED_RSP || it->rm == ENCODED_RSP)) {
		/* Such a comparison ends a loop that moves it by an unknown number of steps. */
		effect_spoil(subject->effect, subject->architecture->stack_register);
	} else {
		return false;
	}
	return true;
}

/* Moves of whole words, and sums with a constant. */
static bool describe_move(const struct subject *subject)
{
	const struct instruction *it = &subject->it;
	const unsigned opcode = it->opcode, operation = it->reg & 7;

	if (is_register(it->base) && (opcode == 0x8d || opcode == 0x8b || opcode == 0x89))
		add(subject,
		    opcode == 0x8d   ? ACTION_SET
		    : opcode == 0x8b ? ACTION_LOAD
				     : ACTION_STORE,
		    it->reg, it->base, it->displacement);
	else if (opcode == 0x8b && is_register(it->rm))
		add(subject, ACTION_SET, it->reg, it->rm, 0);
	else if (opcode == 0x89)
		add(subject, ACTION_SET, it->rm, it->reg, 0);
	else if ((opcode == 0x81 || opcode == 0x83) && (operation == 0 || operation == 5))
		add(subject, ACTION_SET, it->rm, it->rm,
		    operation ? -it->immediate : it->immediate);
	return subject->effect->action_count;
}

bool x86_describe(struct code_reader *reader, uint64_t address, struct effect *effect)
{
	struct subject subject = { reader->code.architecture, .effect = effect };
	const struct instruction *it = &subject.it;
	struct cursor bytes = code_at(reader, address);
	const unsigned char *start = bytes.at;

	if (!x86_decode(&bytes, subject.architecture->word_size == 8, &subject.it) ||
	    bytes.at - start > LONGEST_INSTRUCTION)
		return false;
	effect->size = (uint8_t)(bytes.at - start);
	effect->is_padding = (it->opcode == 0x90 && !it->written) || it->opcode == 0x11f ||
			     (it->opcode == 0x8d && it->base == it->reg && !it->displacement);
	effect->reaches_frame =
		it->base == ENCODED_RBP &&
		(it->displacement < 0 ||
		 (it->opcode == 0x8b && it->reg == ENCODED_RBP && !it->displacement));
	if (describe_flow(&subject, address + effect->size) || describe_stack_use(&subject) ||
	    (it->is_wide && describe_move(&subject)))
		return true;
	for (unsigned written = it->written & 0xffff; written; written &= written - 1)
		effect_spoil(effect, number_of(&subject, (unsigned)__builtin_ctz(written)));
	return true;
}
