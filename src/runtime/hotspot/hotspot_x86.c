#include "runtime/hotspot/hotspot_x86.h"

#define IS(code, bytes) (!memcmp(code, bytes, sizeof(bytes) - 1))

#define BANG_STACK "\x89\x84\x24"      /* mov [rsp - n], eax */
#define PUSH_RBP "\x55"		       /* push rbp */
#define SET_RBP "\x48\x8b\xec"	       /* mov rbp, rsp */
#define POP_RBP "\x5d"		       /* pop rbp */
#define RETURN "\xc3"		       /* ret */
#define LEAVE "\xc9"		       /* leave */
#define ENTRY_BARRIER "\x41\x81\x7f"   /* cmp dword [r15 + n], m */
#define JUMP_IF_ABOVE "\x0f\x87"       /* ja */
#define LOAD_POLL_PAGE "\x4d\x8b\x97"  /* mov r10, [r15 + n] */
#define TEST_POLL_PAGE "\x41\x85\x02"  /* test [r10], eax */
#define NOTE_POLL_PLACE "\x4d\x89\x97" /* mov [r15 + n], r10 */

enum {
	/* The most that lies between the interpreter's `leave` and its return. */
	EXIT_REACH = 48
};

/* sub rsp, n */
static bool reserves(const unsigned char *code)
{
	return IS(code, "\x48\x81\xec") || IS(code, "\x48\x83\xec");
}

/* cmp rsp, [r15 + n]: the poll for a safepoint, once the frame is gone. Returns its size, or 0. */
static int return_poll(const unsigned char *code)
{
	return IS(code, "\x49\x3b\xa7") ? 7 : IS(code, "\x49\x3b\x67") ? 4 : 0;
}

enum hotspot_shape hotspot_x86_prologue(const unsigned char *code)
{
	if (IS(code, BANG_STACK) || IS(code, PUSH_RBP))
		return SHAPE_FRAMELESS;
	if (IS(code - 1, PUSH_RBP) || IS(code - 4, PUSH_RBP SET_RBP))
		return SHAPE_PUSHED;
	/* mov [rsp + n], rbp */
	if (IS(code, "\x48\x89\x6c\x24") || IS(code, "\x48\x89\xac\x24"))
		return SHAPE_RESERVED;
	if (IS(code, ENTRY_BARRIER) || IS(code - 8, ENTRY_BARRIER) || reserves(code - 4) ||
	    reserves(code - 7))
		return SHAPE_WHOLE;
	return SHAPE_UNKNOWN;
}

enum hotspot_shape hotspot_x86_body(const unsigned char *code)
{
	if (IS(code, POP_RBP))
		return SHAPE_PUSHED;
	if (IS(code, RETURN) || return_poll(code) || IS(code, TEST_POLL_PAGE RETURN) ||
	    (IS(code, JUMP_IF_ABOVE) &&
	     (return_poll(code - 7) == 7 || return_poll(code - 4) == 4)) ||
	    (IS(code, LOAD_POLL_PAGE) && IS(code + 7, TEST_POLL_PAGE RETURN)))
		return SHAPE_FRAMELESS;
	/* A jump may follow the frame's removal, as when an exception is passed on. */
	if (*code == 0xe9 && (IS(code - 1, POP_RBP) || IS(code - 7, NOTE_POLL_PLACE)))
		return SHAPE_UNKNOWN;
	return SHAPE_WHOLE;
}

bool hotspot_x86_follows_call(const unsigned char *code)
{
	return code[-5] == 0xe8 || (code[-2] == 0xff && (code[-1] & 0xf8) == 0xd0);
}

/* test [register], eax */
bool hotspot_x86_is_poll(const unsigned char *code)
{
	code += *code == 0x41;
	return code[0] == 0x85 && (code[1] < 8 || code[1] == 0x45);
}

void hotspot_x86_survey(struct hotspot_codelet *codelet, const unsigned char *code, size_t size)
{
	/* push rax, the return address; the frame record; push r13, the caller's stack pointer */
	static const char enter[] = "\x50" PUSH_RBP SET_RBP "\x41\x55";
	/* pop r13; mov rsp, rbx; jmp r13 */
	static const char exit[] = "\x41\x5d\x48\x8b\xe3\x41\xff\xe5";
	const unsigned char *at =
		codelet->is_entry ? memmem(code, size, enter, strlen(enter)) : NULL;

	if (at)
		codelet->enter = codelet->start + (uint64_t)(at + 1 - code);
	if (!(at = memmem(code, size, exit, strlen(exit))))
		return;
	const size_t pop = (size_t)(at - code), reach = MIN(pop, EXIT_REACH);
	const unsigned char *leave = memrchr(at - reach, (unsigned char)*LEAVE, reach);

	if (leave) {
		codelet->leave = codelet->start + (uint64_t)(leave - code);
		codelet->pop = codelet->start + pop;
	}
}
