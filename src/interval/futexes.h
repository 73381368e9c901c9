/* What a futex is called, and what it serves as. All zeros knows none yet. */
#pragma once

#include "interval/pairing.h"

struct futexes {
	struct map names; /* by address space and address */
};

/*
 * Names an interval after the variable at `address`, and types it by the functions that wait there.
 * `expected` is the value that the thread waits on. Returns false if memory ran out.
 */
MUST_CHECK bool futexes_describe(struct futexes *futexes, struct opening *opening, uint64_t address,
				 int32_t expected);
void futexes_release(struct futexes *futexes);
