/* Reading a count: from the PMU's register where that gives the same answer, or from the kernel. */
#include "libperf/evsel.h"
#include "libperf/registers.h"

/* The kernel refuses a group whose read() would return more bytes than this. */
#define READ_LIMIT (16 * KIB)
#define BOTH_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Nanoseconds since the kernel wrote the page's two times. */
static uint64_t time_since_update(const volatile struct perf_event_mmap_page *page)
{
	uint64_t cycles = read_clock_register(), factor = page->time_mult;
	unsigned int shift = page->time_shift;

	if (page->cap_user_time_short)
		cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
	/* Multiply in two parts, since the whole product needs more than 64 bits. */
	uint64_t high = cycles >> shift, low = cycles - (high << shift);

	return page->time_offset + high * factor + (low * factor >> shift);
}

static bool read_page_once(const volatile struct perf_event_mmap_page *page, bool needs_times,
			   struct perf_counts_values *counts)
{
	uint32_t index = page->index;
	uint64_t value;

	if (!page->cap_user_rdpmc || !index || (needs_times && !page->cap_user_time) ||
	    !read_counter_register(index - 1, &value))
		return false;
	/* The register is a signed number of pmc_width bits. */
	unsigned int unused = 64u - page->pmc_width;
	uint64_t elapsed = needs_times ? time_since_update(page) : 0;

	counts->val = (uint64_t)page->offset + (uint64_t)((int64_t)(value << unused) >> unused);
	counts->ena = needs_times ? page->time_enabled + elapsed : 0;
	counts->run = needs_times ? page->time_running + elapsed : 0;
	return true;
}

static bool read_in_user_space(const struct evsel_descriptor *descriptor, uint64_t format,
			       struct perf_counts_values *counts)
{
	const volatile struct perf_event_mmap_page *page = descriptor->control;
	uint32_t sequence;

	/* The register holds this event's count only on the thread that the event measures. */
	if (!page || format & ~(uint64_t)BOTH_TIMES || !descriptor->watches_opener ||
	    !pthread_equal(descriptor->opener, pthread_self()))
		return false;
	/*
	 * The kernel updates the page only by interrupting this thread, so volatile accesses need
	 * no barrier.
	 */
	do {
		sequence = page->lock;
		if (!read_page_once(page, format & BOTH_TIMES, counts))
			return false;
	} while (page->lock != sequence);
	return true;
}

static int read_from_kernel(int fd, uint64_t format, struct perf_counts_values *counts)
{
	uint64_t words[READ_LIMIT / sizeof(uint64_t)];
	const uint64_t *word = words;
	ssize_t size = read(fd, words, sizeof(words));

	*counts = (struct perf_counts_values){ 0 };
	/* A pinned event that lost its counter reads as empty. */
	if (size <= 0)
		return size ? -errno : -ENODATA;
	/*
	 * For a group, this word is the number of members, and the leader's count follows the
	 * times.
	 */
	counts->val = *word++;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		counts->ena = *word++;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		counts->run = *word++;
	if (format & PERF_FORMAT_GROUP)
		counts->val = *word++;
	if (format & PERF_FORMAT_ID)
		counts->id = *word++;
	if (format & PERF_FORMAT_LOST)
		counts->lost = *word;
	return 0;
}

int perf_evsel__read(struct perf_evsel *evsel, int cpu_index, int thread_index,
		     struct perf_counts_values *counts)
{
	const struct evsel_descriptor *descriptor =
		evsel_descriptor(evsel, cpu_index, thread_index);

	*counts = (struct perf_counts_values){ 0 };
	if (!descriptor)
		return -EINVAL;
	if (read_in_user_space(descriptor, evsel->attr.read_format, counts))
		return 0;
	return read_from_kernel(descriptor->fd, evsel->attr.read_format, counts);
}

void perf_counts_values__scale(struct perf_counts_values *counts, bool scale, __s8 *outcome)
{
	__s8 scaled = 0;

	if (scale && !counts->run) {
		counts->val = 0;
		scaled = -1;
	} else if (scale && counts->run < counts->ena) {
		counts->val =
			(uint64_t)((double)counts->val * (double)counts->ena / (double)counts->run);
		scaled = 1;
	}
	if (outcome)
		*outcome = scaled;
}
