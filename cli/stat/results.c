/* Gathers the counts of `ringtap stat` by event and part, scales them, and takes their means. */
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

bool event_is(const struct counted_event *event, uint32_t type, uint64_t config)
{
	return event->attr.type == type && event->attr.config == config;
}

bool event_is_clock(const struct counted_event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

const struct tally *part_tally(const struct part *part, size_t event)
{
	return event < part->tally_count && part->tallies[event].cpus ? &part->tallies[event]
								      : NULL;
}

static bool out_of_memory(void)
{
	say("out of memory");
	return false;
}

/* A clock counts nanoseconds, and is shown in milliseconds. */
static bool take_unit(struct counted_event *event, const struct ringtap_count *count)
{
	bool is_plain_clock = event_is_clock(event) && count->scale == 1 && !*count->unit;

	event->scale = is_plain_clock ? 1e-6 : count->scale;
	event->unit = text_printable(is_plain_clock ? "msec" : count->unit);
	return event->unit || out_of_memory();
}

static bool add_event(struct stat_results *results, const struct ringtap_count *count)
{
	/* As in perf, a suffix on the name shows that the kernel had to be excluded. */
	bool needs_mark =
		count->is_supported && count->attr->exclude_kernel && !strpbrk(count->name, ":/");
	struct counted_event *events =
		reallocarray(results->events, results->event_count + 1, sizeof(*events));
	char *name;

	if (events)
		results->events = events;
	if (!events || asprintf(&name, "%s%s", count->name, needs_mark ? ":u" : "") < 0)
		return out_of_memory();
	events[results->event_count++] =
		(struct counted_event){ .name = name,
					.is_snapshot = count->is_snapshot,
					.attr = *count->attr,
					.is_supported = count->is_supported };
	return take_unit(&events[results->event_count - 1], count);
}

/* Finds or adds the part of a CPU's or thread's count. Returns NULL if memory ran out. */
static struct part *part_of(struct stat_results *results, enum split split,
			    const struct ringtap_count *count)
{
	const struct part_key key = part_key_of(split, count);
	size_t low = 0, high = results->part_count;

	while (low < high) {
		size_t middle = low + ((high - low) / 2);
		int order = part_key_compare(&results->parts[middle].key, &key);

		if (!order)
			return &results->parts[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	struct part *parts = reallocarray(results->parts, results->part_count + 1, sizeof(*parts));

	if (!parts)
		return NULL;
	results->parts = parts;
	memmove(parts + low + 1, parts + low, (results->part_count++ - low) * sizeof(*parts));
	parts[low] = (struct part){ .key = key, .label = part_label(split, count) };
	return parts[low].label ? &parts[low] : NULL;
}

/* Adds a count to the reading in progress. A `part` of NULL means that memory ran out. */
static bool add_count(struct part *part, size_t event, const struct ringtap_count *count)
{
	if (!part)
		return out_of_memory();
	if (event >= part->tally_count) {
		struct tally *tallies = reallocarray(part->tallies, event + 1, sizeof(*tallies));

		if (!tallies)
			return out_of_memory();
		part->tallies = tallies;
		while (part->tally_count <= event)
			tallies[part->tally_count++] = (struct tally){ 0 };
	}
	struct reading *next = &part->tallies[event].next;

	next->value += count->value;
	next->enabled += count->time_enabled;
	next->running += count->time_running;
	next->cpus++;
	return true;
}

static bool read_parts(struct stat_results *results, struct ringtap_counters *counters,
		       enum split split, uint32_t event)
{
	const struct ringtap_count *count;
	int32_t least_cpu = 0;

	for (uint32_t thread = 0;; thread++) {
		if (failed(split == SPLIT_THREAD
				   ? ringtap_counters_read_thread(counters, event, thread, &count)
				   : ringtap_counters_read_cpu(counters, event, least_cpu, &count)))
			return false;
		if (!count)
			return true;
		if (!add_count(part_of(results, split, count), event, count))
			return false;
		results->events[event].is_split = true;
		least_cpu = count->cpu + 1;
	}
}

static void end_reading(struct tally *tally, bool is_snapshot, bool scales)
{
	const struct reading now = tally->next;
	double value = (double)(now.value - tally->last.value);
	double enabled = (double)(now.enabled - tally->last.enabled);
	double running = (double)(now.running - tally->last.running);

	tally->next = (struct reading){ 0 };
	/* A pinned event that has lost its counter reads as less than before. */
	if (!now.cpus || now.running < tally->last.running)
		return;
	if (running > enabled)
		enabled = running;
	/* A gauge does not accumulate, so it is neither reduced by the last reading nor scaled. */
	if (running > 0 && is_snapshot)
		series_add(&tally->value, (double)now.value);
	else if (running > 0)
		series_add(&tally->value, scales ? value * (enabled / running) : value);
	series_add(&tally->enabled, enabled);
	series_add(&tally->running, running);
	tally->last = now;
	tally->cpus = now.cpus;
}

/* The parts, and after the last of them the whole. */
static struct part *part_at(struct stat_results *results, size_t index)
{
	return index < results->part_count ? &results->parts[index] : &results->whole;
}

bool results_read(struct stat_results *results, struct ringtap_counters *counters,
		  const struct stat_request *request)
{
	const struct ringtap_count *count;

	for (uint32_t i = 0;; i++) {
		if (failed(ringtap_counters_read(counters, i, &count)))
			return false;
		if (!count)
			break;
		if ((i == results->event_count && !add_event(results, count)) ||
		    !add_count(&results->whole, i, count) ||
		    (request->split && count->is_supported &&
		     !read_parts(results, counters, request->split, i)))
			return false;
	}
	for (size_t i = 0; i <= results->part_count; i++) {
		struct part *part = part_at(results, i);

		for (size_t event = 0; event < part->tally_count; event++)
			end_reading(&part->tallies[event], results->events[event].is_snapshot,
				    !request->is_unscaled);
	}
	return true;
}

void results_clear(struct stat_results *results)
{
	results->elapsed = (struct series){ 0 };
	for (size_t i = 0; i <= results->part_count; i++) {
		struct part *part = part_at(results, i);

		for (size_t event = 0; event < part->tally_count; event++) {
			struct tally *tally = &part->tallies[event];

			tally->value = tally->enabled = tally->running = (struct series){ 0 };
		}
	}
}

void results_restart(struct stat_results *results)
{
	for (size_t i = 0; i <= results->part_count; i++) {
		struct part *part = part_at(results, i);

		for (size_t event = 0; event < part->tally_count; event++)
			part->tallies[event].last = (struct reading){ 0 };
	}
}

void results_release(struct stat_results *results)
{
	for (size_t i = 0; i <= results->part_count; i++) {
		free(part_at(results, i)->label);
		free(part_at(results, i)->tallies);
	}
	for (size_t i = 0; i < results->event_count; i++) {
		free(results->events[i].name);
		free(results->events[i].unit);
	}
	free(results->parts);
	free(results->events);
}
