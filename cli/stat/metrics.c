/* The figures that `ringtap stat` derives from several counts of one part. */
#include "stat/stat.h"

#define LOADS(cache) (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8)
#define MISSES(cache) (LOADS(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct quotient {
	uint32_t type;
	uint32_t part;
	uint32_t whole;
	const char *unit;
} quotients[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
	  "insn per cycle" },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  "of all branches" },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES,
	  "of all cache refs" },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES,
	  "frontend cycles idle" },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES,
	  "backend cycles idle" },
	{ PERF_TYPE_HW_CACHE, MISSES(L1D), LOADS(L1D), "of all L1-dcache accesses" },
	{ PERF_TYPE_HW_CACHE, MISSES(L1I), LOADS(L1I), "of all L1-icache accesses" },
	{ PERF_TYPE_HW_CACHE, MISSES(LL), LOADS(LL), "of all LL-cache accesses" },
	{ PERF_TYPE_HW_CACHE, MISSES(DTLB), LOADS(DTLB), "of all dTLB cache accesses" },
	{ PERF_TYPE_HW_CACHE, MISSES(ITLB), LOADS(ITLB), "of all iTLB cache accesses" },
};

static double mean_of(const struct part *part, size_t event)
{
	const struct tally *tally = part_tally(part, event);

	return tally ? tally->value.mean : 0;
}

static struct metric divide(const struct stat_results *results, const struct part *part,
			    size_t index, const struct quotient *quotient)
{
	const struct counted_event *event = &results->events[index];

	for (size_t i = 0; i < results->event_count; i++) {
		const struct counted_event *whole = &results->events[i];

		if (!event_is(whole, quotient->type, quotient->whole) || mean_of(part, i) <= 0 ||
		    whole->attr.exclude_user != event->attr.exclude_user ||
		    whole->attr.exclude_kernel != event->attr.exclude_kernel)
			continue;
		double ratio = mean_of(part, index) / mean_of(part, i);

		if (event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
			return (struct metric){ quotient->unit, ratio, METRIC_RATIO };
		return (struct metric){ quotient->unit, 100 * ratio, METRIC_PERCENT };
	}
	return (struct metric){ 0 };
}

/* `time` is CPU time, not elapsed time. */
static struct metric rate_of(const struct counted_event *event, double count, double time)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double rate = count * event->scale / time * 1e9;
	size_t unit = 0;

	if (event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct metric){ "GHz", rate / 1e9, METRIC_RATE };
	for (; rate > 1000 && unit + 1 < COUNT_OF(units); unit++)
		rate /= 1000;
	return (struct metric){ units[unit], rate, METRIC_RATE };
}

struct metric metric_of(const struct stat_results *results, const struct part *part, size_t index)
{
	const struct counted_event *event = &results->events[index];
	const struct tally *tally = part_tally(part, index);

	if (!tally || !tally->value.length || event->is_snapshot ||
	    (results->part_count && !event->is_split))
		return (struct metric){ 0 };
	if (event_is_clock(event))
		return (struct metric){ "CPUs utilized", tally->value.mean / results->elapsed.mean,
					METRIC_RATE };
	for (size_t i = 0; i < COUNT_OF(quotients); i++)
		if (event_is(event, quotients[i].type, quotients[i].part))
			return divide(results, part, index, &quotients[i]);
	for (size_t i = 0; i < results->event_count; i++)
		if (event_is_clock(&results->events[i]) && mean_of(part, i) > 0)
			return rate_of(event, tally->value.mean, mean_of(part, i));
	return (struct metric){ 0 };
}
