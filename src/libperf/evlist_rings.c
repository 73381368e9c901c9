/* The rings of a list of events: assigning descriptors to rings, and polling them. */
#include <perf/threadmap.h>

#include "libperf/evlist.h"
#include "libperf/mmap.h"

/*
 * The kernel lets descriptors share a ring if they have the same CPU or, on CPU -1, the same
 * thread. CPU -1 sorts first, so the threads' rings come before the CPUs'.
 */
static int thread_ring_count(const struct perf_evlist *evlist)
{
	return perf_cpu_map__has_any_cpu_or_is_empty(evlist->cpus)
		       ? perf_thread_map__nr(evlist->threads)
		       : 0;
}

static int ring_index(const struct perf_evlist *evlist, int cpu_index, int thread_index)
{
	int thread_rings = thread_ring_count(evlist);

	if (!thread_rings)
		return cpu_index;
	return cpu_index ? thread_rings + cpu_index - 1 : thread_index;
}

static struct perf_mmap *new_rings(const struct perf_evlist *evlist)
{
	int last = ring_index(evlist, perf_cpu_map__nr(evlist->cpus) - 1,
			      perf_thread_map__nr(evlist->threads) - 1);
	struct perf_mmap *rings = calloc((size_t)last + 1, sizeof(*rings));

	for (int i = 0; rings && i < last; i++)
		rings[i].next = &rings[i + 1];
	return rings;
}

static bool map_pair(struct perf_evlist *evlist, const struct perf_evsel *evsel, int cpu_index,
		     int thread_index, int pages)
{
	const struct evsel_descriptor *descriptor =
		evsel_descriptor(evsel, cpu_index, thread_index);
	bool overwrites = evsel->attr.write_backward;
	struct perf_mmap **rings = &evlist->rings[overwrites];

	if (!descriptor) {
		errno = EBADF;
		return false;
	}
	if (!*rings)
		*rings = new_rings(evlist);
	if (!*rings)
		return false;
	struct perf_mmap *map = *rings + ring_index(evlist, cpu_index, thread_index);
	/* An overwrite ring is not polled for data. */
	struct pollfd polled = { descriptor->fd,
				 overwrites ? POLLERR | POLLHUP : POLLERR | POLLHUP | POLLIN, 0 };

	return mmap_add_writer(map, descriptor->fd, pages, overwrites) &&
	       vector_push(&evlist->fed, map) && vector_push(&evlist->polled, polled);
}

static bool map_event(struct perf_evlist *evlist, const struct perf_evsel *evsel, int pages)
{
	for (int cpu = 0; cpu < perf_cpu_map__nr(evlist->cpus); cpu++)
		for (int thread = 0; thread < perf_thread_map__nr(evlist->threads); thread++)
			if (!map_pair(evlist, evsel, cpu, thread, pages))
				return false;
	return true;
}

int perf_evlist__mmap(struct perf_evlist *evlist, int pages)
{
	perf_evlist__munmap(evlist);
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next) {
		if (!map_event(evlist, evsel, pages)) {
			int cause = errno;

			perf_evlist__munmap(evlist);
			errno = cause;
			return -1;
		}
	}
	return 0;
}

void perf_evlist__munmap(struct perf_evlist *evlist)
{
	for (size_t kind = 0; kind < COUNT_OF(evlist->rings); kind++) {
		for (struct perf_mmap *map = evlist->rings[kind]; map; map = map->next)
			mmap_release(map);
		free(take(evlist->rings[kind]));
	}
	vector_release(&evlist->polled);
	vector_release(&evlist->fed);
}

struct perf_mmap *perf_evlist__next_mmap(struct perf_evlist *evlist, struct perf_mmap *previous,
					 bool overwrite)
{
	return previous ? previous->next : evlist->rings[overwrite];
}

int perf_evlist__poll(struct perf_evlist *evlist, int milliseconds)
{
	return poll(evlist->polled.items, evlist->polled.count, milliseconds);
}

int perf_evlist__filter_pollfd(struct perf_evlist *evlist, short events)
{
	int left = 0;

	for (size_t i = 0; i < evlist->polled.count; i++) {
		struct pollfd *polled = &evlist->polled.items[i];

		if (polled->events && polled->revents & events) {
			polled->events = 0;
			evlist->fed.items[i]->writers--;
		}
		left += polled->events != 0;
	}
	return left;
}
