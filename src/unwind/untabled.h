/*
 * Evidence about frames whose code has no unwind tables, such as a JIT's.
 *
 * The frame pointer of such a frame may be an outer frame's, and following it would make the
 * frames between vanish. Each of those would have left its return address below the record. So a
 * record counts only if no return address lies there; otherwise the code itself must show the way.
 */
#pragma once

#include "unwind/walk.h"

struct frame_record {
	uint64_t frame_pointer;
	uint64_t return_address;
};

/* Returns STACK_END_NONE if the frame pointer leads to the frame's own record, or else why not. */
enum stack_end untabled_read_record(struct rule_cache *cache, const struct walk *walk,
				    const struct frame *frame, struct frame_record *record);
enum call_site untabled_call_site(struct rule_cache *cache, const struct walk *walk, uint64_t word);
/* The rule that following the code gives: RULE_NO_TABLES for none, RULE_NO_BINARY if unreadable. */
struct rule untabled_rule(struct rule_cache *cache, const struct walk *walk, uint64_t address,
			  bool is_exact);

/* The generated code at `address` saves the frame pointer, but does not point it at its frame. */
void untabled_note_lack_of_record(const struct walk *walk, uint64_t address);
/* Whether a caller whose part of the stack is out of sight can be taken to have a record. */
bool untabled_has_record(struct rule_cache *cache, const struct walk *walk, uint64_t address);
