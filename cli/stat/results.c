/* The arithmetic of `ringtap stat`: scaling, means and derived figures. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stat/stat.h"
#include "terminal/text.h"

void series_add(struct series *series, double value)
{
	double deviation = value - series->mean;

	series->mean += deviation / (double)++series->length;
	series->squares += deviation * (value - series->mean);
}

double series_error(const struct series *series)
{
	double length = (double)series->length;

	return series->squares > 0 ? sqrt(series->squares / (length - 1) / length) : 0;
}

double series_spread(const struct series *series)
{
	return series->mean > 0 ? 100 * series_error(series) / series->mean : 0;
}

static bool is_event(const struct tally *tally, uint32_t type, uint64_t config)
{
	return tally->attr.type == type && tally->attr.config == config;
}

static bool tally_is_clock(const struct tally *tally)
{
	return is_event(tally, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_event(tally, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

/* A clock counts nanoseconds, and is shown in milliseconds. */
static bool take_unit(struct tally *tally, const struct ringtap_count *count)
{
	bool is_plain_clock = tally_is_clock(tally) && count->scale == 1 && !*count->unit;

	tally->scale = is_plain_clock ? 1e-6 : count->scale;
	tally->unit = text_printable(is_plain_clock ? "msec" : count->unit);
	if (!tally->unit)
		say("out of memory");
	return tally->unit;
}

static bool add_tally(struct stat_results *results, const struct ringtap_count *count)
{
	/* As in perf, a suffix on the name shows that the kernel had to be excluded. */
	bool needs_mark =
		count->is_supported && count->attr->exclude_kernel && !strpbrk(count->name, ":/");
	struct tally *tallies =
		reallocarray(results->tallies, results->count + 1, sizeof(*tallies));
	char *name;

	if (tallies)
		results->tallies = tallies;
	if (!tallies || asprintf(&name, "%s%s", count->name, needs_mark ? ":u" : "") < 0) {
		say("out of memory");
		return false;
	}
	tallies[results->count++] = (struct tally){ .name = name,
						    .is_snapshot = count->is_snapshot,
						    .attr = *count->attr,
						    .is_supported = count->is_supported,
						    .cpu = count->cpu };
	return take_unit(&tallies[results->count - 1], count);
}

static void add_reading(struct tally *tally, const struct ringtap_count *count, bool scales)
{
	double value = (double)(count->value - tally->last_read.value);
	double enabled = (double)(count->time_enabled - tally->last_read.enabled);
	double running = (double)(count->time_running - tally->last_read.running);

	/* A pinned event that has lost its counter reads as less than before. */
	if (count->time_running < tally->last_read.running)
		return;
	if (running > enabled)
		enabled = running;
	/* A gauge does not accumulate, so it is neither reduced by the last reading nor scaled. */
	if (running > 0 && tally->is_snapshot)
		series_add(&tally->value, (double)count->value);
	else if (running > 0)
		series_add(&tally->value, scales ? value * (enabled / running) : value);
	series_add(&tally->enabled, enabled);
	series_add(&tally->running, running);
	tally->last_read.value = count->value;
	tally->last_read.enabled = count->time_enabled;
	tally->last_read.running = count->time_running;
}

/* `position` is the index of the count's tally, which the first reading creates. */
static bool take_count(struct stat_results *results, size_t position,
		       const struct ringtap_count *count, bool scales)
{
	if (position == results->count && !add_tally(results, count))
		return false;
	add_reading(&results->tallies[position], count, scales);
	return true;
}

bool results_read(struct stat_results *results, struct ringtap_counters *counters,
		  const struct stat_request *request)
{
	const bool scales = !request->is_unscaled;
	const struct ringtap_count *count;
	size_t position = 0;

	for (uint32_t i = 0; !failed(ringtap_counters_read(counters, i, &count)); i++) {
		if (!count)
			return true;
		if (!request->is_by_cpu || !count->is_supported) {
			if (!take_count(results, position++, count, scales))
				return false;
			continue;
		}
		while (count)
			if (failed(ringtap_counters_read_cpu(counters, i, count->cpu + 1,
							     &count)) ||
			    (count && !take_count(results, position++, count, scales)))
				return false;
	}
	return false;
}

void results_clear(struct stat_results *results)
{
	results->elapsed = (struct series){ 0 };
	for (struct tally *tally = results->tallies; tally < results->tallies + results->count;
	     tally++)
		tally->value = tally->enabled = tally->running = (struct series){ 0 };
}

void results_release(struct stat_results *results)
{
	for (size_t i = 0; i < results->count; i++) {
		free(results->tallies[i].name);
		free(results->tallies[i].unit);
	}
	free(results->tallies);
}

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

static struct metric divide(const struct stat_results *results, const struct tally *part,
			    const struct quotient *quotient)
{
	for (size_t i = 0; i < results->count; i++) {
		const struct tally *whole = &results->tallies[i];

		if (!is_event(whole, quotient->type, quotient->whole) || whole->value.mean <= 0 ||
		    whole->cpu != part->cpu ||
		    whole->attr.exclude_user != part->attr.exclude_user ||
		    whole->attr.exclude_kernel != part->attr.exclude_kernel)
			continue;
		double ratio = part->value.mean / whole->value.mean;

		if (is_event(part, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
			return (struct metric){ quotient->unit, ratio, METRIC_RATIO };
		return (struct metric){ quotient->unit, 100 * ratio, METRIC_PERCENT };
	}
	return (struct metric){ 0 };
}

/* `time` is CPU time, not elapsed time. */
static struct metric rate_of(const struct tally *tally, double time)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double rate = tally->value.mean * tally->scale / time * 1e9;
	size_t unit = 0;

	if (is_event(tally, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct metric){ "GHz", rate / 1e9, METRIC_RATE };
	for (; rate > 1000 && unit + 1 < COUNT_OF(units); unit++)
		rate /= 1000;
	return (struct metric){ units[unit], rate, METRIC_RATE };
}

struct metric metric_of(const struct stat_results *results, const struct tally *tally)
{
	if (!tally->value.length || tally->is_snapshot)
		return (struct metric){ 0 };
	if (tally_is_clock(tally))
		return (struct metric){ "CPUs utilized", tally->value.mean / results->elapsed.mean,
					METRIC_RATE };
	for (size_t i = 0; i < COUNT_OF(quotients); i++)
		if (is_event(tally, quotients[i].type, quotients[i].part))
			return divide(results, tally, &quotients[i]);
	for (size_t i = 0; i < results->count; i++)
		if (results->tallies[i].cpu == tally->cpu && tally_is_clock(&results->tallies[i]) &&
		    results->tallies[i].value.mean > 0)
			return rate_of(tally, results->tallies[i].value.mean);
	return (struct metric){ 0 };
}
