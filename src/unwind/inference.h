/*
 * What code without tables shows of its own frames. An image keeps what has been found in it, for
 * any thread. For generated code, the caller does.
 */
#pragma once

#include "unwind/epilogues.h"
#include "unwind/prologues.h"

/* All zeros is nothing found. */
struct inference {
	struct epilogues epilogues;
	struct prologues prologues;
};

static inline void inference_release(struct inference *inference)
{
	epilogues_release(&inference->epilogues);
	prologues_release(&inference->prologues);
}
