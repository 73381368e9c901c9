/*
 * Evidence about frames whose code has no unwind tables, such as a JIT's.
 *
 * The frame pointer of such a frame may be an outer frame's, and following it would make the
 * frames between vanish. Each of those would have left its return address below the record. So a
 * record counts only if no return address lies there; otherwise the code itself must show the way.
 */
#pragma once

#include "unwind/walk.h"

/* What lies before a word that points into code. */
enum call_site {
	CALL_SITE_UNMAPPED,
	CALL_SITE_NONE,	     /* no call, though signals and runtimes plant such return addresses */
	CALL_SITE_OF_TABLED, /* a direct call of a function that has unwind tables */
	CALL_SITE_PUSHED,    /* no call, but generated code, where interpreters push and jump */
	CALL_SITE_OTHER,     /* any other call, or code that cannot be read */
};

struct frame_record {
	uint64_t frame_pointer;
	uint64_t return_address;
};

/* Returns STACK_END_NONE if the frame pointer leads to the frame's own record, or else why not. */
enum stack_end untabled_read_record(struct rule_cache *cache, const struct walk *walk,
				    const struct frame *frame, struct frame_record *record);
enum call_site untabled_call_site(struct rule_cache *cache, const struct walk *walk, uint64_t word);
bool untabled_calls_by_pointer(struct rule_cache *cache, const struct walk *walk,
			       uint64_t return_address);
bool untabled_leads_to_trap(struct rule_cache *cache, const struct walk *walk, uint64_t address);
/*
 * The rule that following the code gives: RULE_NO_TABLES for none, RULE_NO_BINARY if unreadable.
 * It is less certain than those of rule_find(), so check where it leads.
 */
struct rule untabled_rule(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			  bool is_exact);

/*
 * Whether a frame of generated code may be that of other code than was read: a return address lies
 * below `top`, where a rule has put its own, and the code at its address has been seen to change.
 */
bool untabled_may_be_replaced(struct rule_cache *cache, const struct walk *walk,
			      const struct frame *frame, uint64_t top);
/* Whether generated code leaves by a return, and so gives its caller the usual stack pointer. */
bool untabled_returns_plainly(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			      bool is_exact);
/* The generated code at `address` saves the frame pointer, but does not point it at its frame. */
void untabled_note_lack_of_record(const struct walk *walk, uint64_t address);
/* Whether a caller whose part of the stack is out of sight can be taken to have a record. */
bool untabled_has_record(struct rule_cache *cache, const struct walk *walk, uint64_t address);
/* Frees what the cache has kept of generated code. */
void untabled_forget(struct rule_cache *cache);
