/*
 * Rules for code without tables that shows no way out, such as a function that never returns or
 * that leaves by a computed jump. They come from following it forwards from its start.
 *
 * Stripped code does not say where functions start, so every instruction after a break in the flow
 * is tried. From a false start, the code soon pops what it never pushed, or calls with a stack that
 * is not aligned. Even so these rules are guesses: check where one leads.
 */
#pragma once

#include "base/intern.h"
#include "unwind/architecture.h"

/* A frame as its function has built it. Places count from the caller's stack pointer. */
struct prologue {
	int32_t sp;
	int32_t fp;
	int32_t saved_fp;     /* 0 while the register holds the caller's */
	int32_t saved_return; /* likewise */
	bool knows_sp;
	bool knows_fp;
	bool has_called;
	bool is_spare; /* frames are compared as bytes, so they have no padding */
};

/* What has been found in one image or address space. All zeros is nothing. */
struct prologues {
	struct map frames; /* an address and whether it is exact -> a number in `distinct` + 1 */
	struct map searched;
	struct intern_table distinct;
};

/* `address` is as in struct frame. Adds to `*cost`. */
MUST_CHECK bool prologues_guess(struct prologues *prologues, struct code code,
				struct shortage *shortage, uint64_t address, bool is_exact,
				uint32_t *cost, struct prologue *frame);
/* The same for a function whose start is known. */
MUST_CHECK bool prologue_follow(struct code code, struct shortage *shortage, uint64_t start,
				uint64_t address, bool is_exact, struct prologue *frame);
void prologue_make_row(const struct architecture *architecture, const struct prologue *frame,
		       struct row *row);
void prologues_release(struct prologues *prologues);
