/* The internals of a list of events. */
#pragma once

#include <perf/evlist.h>
#include <poll.h>

#include "base/vector.h"
#include "libperf/evsel.h"

struct perf_evlist {
	struct perf_evsel *first;
	bool has_maps;
	struct perf_cpu_map *cpus;
	struct perf_thread_map *threads;

	/* These are valid while the list is mapped. */
	struct perf_mmap *rings[2];   /* forward and overwrite: an array each, or NULL if unused */
	VECTOR(struct pollfd) polled; /* `events` is 0 in entries that were filtered out */
	VECTOR(struct perf_mmap *) fed; /* the ring of each entry of `polled` */
};
