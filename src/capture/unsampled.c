#include "capture/unsampled.h"

#define NOTABLE_TIME (10 * MILLISECOND)
enum {
	NOTABLE_PERCENT = 5,
	/* A thread has a clock on each CPU that it ran on, and may take its parent's with it. */
	PERIODS_PER_EXIT = 2
};

struct clock_totals clock_totals_read(const struct tracker *tracker, const struct pool *pool)
{
	const struct tap *tap = tracker->tap;
	const struct open_event *clock = tap_event(tap, 0);
	const uint64_t period = sampling_clock_period(&clock->spec.attr);
	uint64_t samples;

	if (!target_is_tasks(&tap->target) || tap->times_waits || clock->role != RING_SAMPLES ||
	    tracker->exits * PERIODS_PER_EXIT * period < NOTABLE_TIME)
		return (struct clock_totals){ 0 };
	const bool is_exact = open_event_lost(clock, &samples);

	vector_for_each(reader, &pool->readers)
		samples += reader->samples_by_event[0] + reader->counts.dropped +
			   (is_exact ? 0 : reader->counts.lost);
	return (struct clock_totals){ period, open_event_count(clock), samples * period,
				      tracker->exits };
}

/* The count also has time that is not sampled for other reasons, so the exits set a limit. */
void clock_totals_compare(const struct clock_totals *before, const struct clock_totals *now,
			  struct ringtap_health *health)
{
	const uint64_t counted = now->counted - MIN(before->counted, now->counted);
	const uint64_t sampled = now->sampled - before->sampled;
	const uint64_t unsampled =
		MIN(counted - MIN(sampled, counted),
		    (now->exits - before->exits) * PERIODS_PER_EXIT * now->period);
	const bool is_notable =
		unsampled >= NOTABLE_TIME && unsampled >= counted / 100 * NOTABLE_PERCENT;

	health->unsampled = is_notable ? unsampled : 0;
	health->clock_time = is_notable ? counted : 0;
}
