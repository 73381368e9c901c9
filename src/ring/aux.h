/*
 * AUX rings: a second area behind a forward ring, which a PMU fills with a stream of bytes.
 * All zeros is no ring.
 */
#pragma once

#include "ring/ring.h"

struct ringtap_aux {
	struct perf_event_mmap_page *control;
	const unsigned char *data;
	size_t size;
	bool overwrites; /* the PMU ignores the tail: stop the event before reading */
	bool has_wrapped;
	uint64_t tail; /* the position up to which it has been read */
};

/* Like ringtap_aux_map() and ringtap_aux_free(), but the caller allocates the struct. */
MUST_CHECK struct ringtap_error *aux_ring_map(struct ringtap_aux *aux, struct ringtap_ring *ring,
					      size_t pages, bool overwrites);
void aux_ring_unmap(struct ringtap_aux *aux);
