/* The descriptors of an open event, which the event owns. */
#pragma once

#include <internal/evsel.h>
#include <pthread.h>

struct evsel_descriptor {
	int fd;				      /* -1 once its CPU is closed */
	struct perf_event_mmap_page *control; /* from perf_evsel__mmap(), or NULL */
	bool watches_opener;
	pthread_t opener;
};

/* Returns NULL unless the event is open for that CPU and thread. */
struct evsel_descriptor *evsel_descriptor(const struct perf_evsel *evsel, int cpu_index,
					  int thread_index);
