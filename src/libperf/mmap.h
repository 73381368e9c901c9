/* A ring that is read one record at a time. Its event list owns it. All zeros is a closed ring. */
#pragma once

#include <perf/mmap.h>

#include "ring/ring.h"

struct perf_mmap {
	struct ringtap_span span; /* what is left of the ring's current span */
	struct ringtap_ring *ring;
	int writers;   /* the number of its descriptors that have not been filtered out */
	uint64_t seen; /* in an overwrite ring: the newest record at the last read_done */
	struct perf_mmap *next;
};

/*
 * Redirects the descriptor's records to this ring. The first call maps it. Sets errno on failure.
 */
MUST_CHECK bool mmap_add_writer(struct perf_mmap *map, int fd, int pages, bool overwrites);
void mmap_release(struct perf_mmap *map);
