/*
 * perf's default clock, which events get if they name none. The kernel relates only this clock to
 * the hardware counter in a trace's packets, so a session with a hardware trace uses it. No system
 * call reads it: it is computed from that counter. All zeros is a closed clock.
 */
#pragma once

#include <linux/perf_event.h>
#include <time.h>

#include "base/base.h"

/* The clockid_t that stands for this clock. */
#define CLOCK_OF_TRACES ((clockid_t)-1)

struct trace_clock {
	const volatile struct perf_event_mmap_page *control;
};

/* Converts the counter to nanoseconds. The layout is that of a RECORD_TIME_CONVERSION's body. */
struct time_conversion {
	uint64_t shift;
	uint64_t multiplier;
	uint64_t zero;
	uint64_t cycles;
	uint64_t mask;
	uint8_t is_known;
	uint8_t is_short; /* the counter has only the bits of `mask`; `cycles` is a recent value */
	uint8_t reserved[6];
};

/* Returns false if the kernel does not trust the counter, as in some virtual machines. */
bool trace_clock_open(struct trace_clock *clock);
void trace_clock_close(struct trace_clock *clock);

/* All zeros for a closed clock. */
struct time_conversion trace_clock_conversion(const struct trace_clock *clock);
uint64_t trace_clock_now(const struct trace_clock *clock);
/* Reads the hardware counter. */
uint64_t trace_counter(void);

static inline void attr_set_clock(struct perf_event_attr *attr, clockid_t clock)
{
	attr->use_clockid = clock != CLOCK_OF_TRACES;
	attr->clockid = attr->use_clockid ? clock : 0;
}
