/*
 * A recipe says how to get a caller's registers from those at one instruction. At a return it is
 * trivial, and each instruction before that is undone in it by substitution.
 */
#pragma once

#include "base/intern.h"
#include "unwind/architecture.h"

/* `base` + offsets[0]. Then, `loads` times, the word at that address + the next offset. */
struct value {
	uint16_t base; /* REGISTER_NONE if the value cannot be had */
	uint16_t loads;
	int32_t offsets[3];
};

/* These come first among an architecture's `preserved` registers. */
enum {
	VALUE_STACK_POINTER,
	VALUE_RETURN_ADDRESS
};

struct recipe {
	struct value values[PRESERVED_LIMIT];
};

/* Turns a value that holds after an instruction into the one that holds before it. */
struct value value_undo(struct value value, const struct effect *effect);
/* The recipe just after a return. */
void recipe_begin(const struct architecture *architecture, struct recipe *recipe);
/* The recipe at a function's start, and so at a tail call. */
void recipe_enter(const struct architecture *architecture, struct recipe *recipe);
/*
 * Turns the recipe that holds after an instruction into the one that holds before it. Returns
 * false if that leads to no caller.
 */
MUST_CHECK bool recipe_undo(const struct architecture *architecture, struct recipe *recipe,
			    const struct effect *effect);
/*
 * The row's expressions are kept in `expressions`. Returns false if the recipe lacks a stack
 * pointer, or if memory ran out, which sets `shortage`.
 */
MUST_CHECK bool recipe_make_row(const struct architecture *architecture,
				const struct recipe *recipe, struct intern_table *expressions,
				struct shortage *shortage, struct row *row);
