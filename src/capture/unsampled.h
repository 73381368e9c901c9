/*
 * CPU time that a clock does not sample. Each new thread starts a full period, and what is left of
 * that when it ends is never sampled. So threads that live for less than a period are not seen.
 */
#pragma once

#include "capture/pool.h"

/* The first event's totals so far. All zeros if it is no clock, or nothing can be missing. */
struct clock_totals {
	uint64_t period;
	uint64_t counted;
	uint64_t sampled; /* the periods of its samples, kept or not */
	uint64_t exits;
};

struct clock_totals clock_totals_read(const struct tracker *tracker, const struct pool *pool);
/* Sets the health's `unsampled` and `clock_time` for the time between two readings. */
void clock_totals_compare(const struct clock_totals *before, const struct clock_totals *now,
			  struct ringtap_health *health);
