/* libperf's lists of events: members, maps and groups. */
#include "libperf/evlist.h"

#include <perf/threadmap.h>

struct perf_evlist *perf_evlist__new(void)
{
	return calloc(1, sizeof(struct perf_evlist));
}

void perf_evlist__delete(struct perf_evlist *evlist)
{
	if (!evlist)
		return;
	perf_evlist__munmap(evlist);
	while (evlist->first) {
		struct perf_evsel *evsel = evlist->first;

		evlist->first = evsel->next;
		perf_evsel__delete(evsel);
	}
	perf_cpu_map__put(evlist->cpus);
	perf_thread_map__put(evlist->threads);
	free(evlist);
}

/* The new maps may be the old ones, so their references are taken first. */
static void replace_maps(struct perf_cpu_map **cpus, struct perf_thread_map **threads,
			 struct perf_cpu_map *new_cpus, struct perf_thread_map *new_threads)
{
	perf_cpu_map__get(new_cpus);
	perf_thread_map__get(new_threads);
	perf_cpu_map__put(*cpus);
	perf_thread_map__put(*threads);
	*cpus = new_cpus;
	*threads = new_threads;
}

void perf_evlist__set_maps(struct perf_evlist *evlist, struct perf_cpu_map *cpus,
			   struct perf_thread_map *threads)
{
	evlist->has_maps = true;
	replace_maps(&evlist->cpus, &evlist->threads, cpus, threads);
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		replace_maps(&evsel->cpus, &evsel->threads, cpus, threads);
}

/* The link that points to the event, or the list's final NULL link if the event is absent. */
static struct perf_evsel **link_to(struct perf_evlist *evlist, const struct perf_evsel *evsel)
{
	struct perf_evsel **link = &evlist->first;

	while (*link && *link != evsel)
		link = &(*link)->next;
	return link;
}

void perf_evlist__add(struct perf_evlist *evlist, struct perf_evsel *evsel)
{
	*link_to(evlist, evsel) = evsel;
	if (evlist->has_maps)
		replace_maps(&evsel->cpus, &evsel->threads, evlist->cpus, evlist->threads);
}

void perf_evlist__remove(struct perf_evlist *evlist, struct perf_evsel *evsel)
{
	struct perf_evsel **link = link_to(evlist, evsel);

	if (*link)
		*link = take(evsel->next);
}

struct perf_evsel *perf_evlist__next(struct perf_evlist *evlist, struct perf_evsel *previous)
{
	return previous ? previous->next : evlist->first;
}

void perf_evlist__set_leader(struct perf_evlist *evlist)
{
	int members = 0;

	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next) {
		evsel->leader = evlist->first;
		evsel->leader->nr_members = ++members;
	}
}

int perf_evlist__nr_groups(struct perf_evlist *evlist)
{
	int groups = 0;

	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		groups += evsel->leader == evsel && evsel->nr_members > 1;
	return groups;
}

int perf_evlist__open(struct perf_evlist *evlist)
{
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next) {
		int result = perf_evsel__open(evsel, evsel->cpus, evsel->threads);

		if (result) {
			perf_evlist__close(evlist);
			return result;
		}
	}
	return 0;
}

void perf_evlist__close(struct perf_evlist *evlist)
{
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		perf_evsel__close(evsel);
}

void perf_evlist__enable(struct perf_evlist *evlist)
{
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		perf_evsel__enable(evsel);
}

void perf_evlist__disable(struct perf_evlist *evlist)
{
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		perf_evsel__disable(evsel);
}
