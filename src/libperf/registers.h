/* The registers from which a thread reads its own counter, when the control page allows it. */
#pragma once

#include "base/base.h"

#if defined(__x86_64__)

static inline bool read_counter_register(uint32_t number, uint64_t *value)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	*value = (uint64_t)high << 32 | low;
	return true;
}

static inline uint64_t read_clock_register(void)
{
	return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

/* A register's name is part of the instruction, so each needs a case. */
#define COUNTER(number)                                                                            \
	case number:                                                                               \
		__asm__ volatile("mrs %0, pmevcntr" #number "_el0" : "=r"(*value));                \
		break;
#define FIVE_COUNTERS(a, b, c, d, e) COUNTER(a) COUNTER(b) COUNTER(c) COUNTER(d) COUNTER(e)

static inline bool read_counter_register(uint32_t number, uint64_t *value)
{
	switch (number) {
		FIVE_COUNTERS(0, 1, 2, 3, 4)
		FIVE_COUNTERS(5, 6, 7, 8, 9)
		FIVE_COUNTERS(10, 11, 12, 13, 14)
		FIVE_COUNTERS(15, 16, 17, 18, 19)
		FIVE_COUNTERS(20, 21, 22, 23, 24)
		FIVE_COUNTERS(25, 26, 27, 28, 29)
		COUNTER(30)
	case 31:
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(*value));
		break;
	default:
		return false;
	}
	return true;
}

static inline uint64_t read_clock_register(void)
{
	uint64_t cycles;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
	return cycles;
}

#else

static inline bool read_counter_register(uint32_t number, uint64_t *value)
{
	(void)number;
	(void)value;
	return false;
}

static inline uint64_t read_clock_register(void)
{
	return 0;
}

#endif
