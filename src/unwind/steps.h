/* The steps of a walk, from each frame to its caller. */
#pragma once

#include "unwind/walk.h"

/* How far the usual rule of one frame is doubted. */
struct doubt {
	enum {
		DOUBT_NOTHING,
		DOUBT_TABLES,	 /* so its code's ways out count */
		DOUBT_EPILOGUES, /* so its code's way in does */
		DOUBT_JUMP,	 /* so a computed jump is taken for a return */
	} extent;
	uint32_t frame; /* its index */
};

/* Fills in the walk's frames, and returns why they end. */
enum stack_end steps_take(struct rule_cache *cache, struct walk *walk, struct frame from,
			  struct doubt doubt);
