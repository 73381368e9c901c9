/*
 * Rows for code without tables, from its ways out. Whatever a function has done so far, it undoes
 * before it returns. So all the code that an address leads to is decoded, and a recipe is carried
 * backwards from each return to every instruction. That needs no symbol, and is done once.
 *
 * A call may never return, and be followed by other code. So of several ways out, the one that
 * passes the fewest calls counts.
 */
#pragma once

#include "unwind/recipe.h"

/* What has been found in one image or address space. All zeros is nothing. */
struct epilogues {
	struct map findings; /* by address */
	struct intern_table recipes;
	struct intern_table expressions;
};

/*
 * `address` is as in struct frame. Sets the row's cost even if it finds none. The row is valid
 * until `epilogues` is released.
 */
MUST_CHECK bool epilogues_find_row(struct epilogues *epilogues, struct code code,
				   struct shortage *shortage, uint64_t address, bool is_exact,
				   struct row *row);
/*
 * The row for code that goes straight on to jump through a register, if that jump is a return. It
 * is one only if the row leads to a call.
 */
MUST_CHECK bool epilogues_assume_return(struct epilogues *epilogues, struct code code,
					struct shortage *shortage, uint64_t address,
					struct row *row);
void epilogues_release(struct epilogues *epilogues);
