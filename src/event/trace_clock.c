#include "event/trace_clock.h"

#include <sys/mman.h>

#include "base/thread.h"
#include "event/open.h"

bool trace_clock_open(struct trace_clock *clock)
{
	/* The mapping keeps the event alive. */
	AUTO_CLOSE int fd = event_open_harmless();
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, page_size(), PROT_READ, MAP_SHARED, fd, 0);

	clock->control = page == MAP_FAILED ? NULL : page;
	if (!trace_clock_conversion(clock).is_known)
		trace_clock_close(clock);
	return clock->control;
}

void trace_clock_close(struct trace_clock *clock)
{
	if (clock->control)
		munmap((void *)take(clock->control), page_size());
}

struct time_conversion trace_clock_conversion(const struct trace_clock *clock)
{
	const volatile struct perf_event_mmap_page *page = clock->control;

	/* The kernel makes `lock` odd while it changes the page, and even again afterwards. */
	while (page) {
		uint32_t sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		struct time_conversion conversion = { .shift = page->time_shift,
						      .multiplier = page->time_mult,
						      .zero = page->time_zero,
						      .cycles = page->time_cycles,
						      .mask = page->time_mask,
						      .is_known = page->cap_user_time_zero,
						      .is_short = page->cap_user_time_short };

		/* The event never runs, so the kernel never updates the page from another CPU. */
		if (sequence % 2 == 0 && page->lock == sequence)
			return conversion;
	}
	return (struct time_conversion){ 0 };
}

uint64_t trace_counter(void)
{
#if defined(__x86_64__)
	/*
	 * The fence keeps the counter from being read before earlier loads, such as of a ring's
	 * head.
	 */
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t count;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count) : : "memory");
	return count;
#else
	return clock_now(CLOCK_MONOTONIC_RAW);
#endif
}

uint64_t trace_clock_now(const struct trace_clock *clock)
{
	struct time_conversion by = trace_clock_conversion(clock);
	uint64_t count = trace_counter();

	if (by.is_short)
		count = by.cycles + ((count - by.cycles) & by.mask);
	uint64_t high = count >> by.shift, low = count - (high << by.shift);

	return by.zero + high * by.multiplier + (low * by.multiplier >> by.shift);
}
