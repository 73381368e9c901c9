/*
 * libperf's reading loop, built on batches. Records are taken from the current span, and the
 * kernel's head is read again only when the batch is used up.
 */
#include "libperf/mmap.h"

#include <sys/ioctl.h>

#include "libperf/core.h"

bool mmap_add_writer(struct perf_mmap *map, int fd, int pages, bool overwrites)
{
	enum ringtap_ring_mode mode = overwrites ? RINGTAP_RING_OVERWRITE : RINGTAP_RING_FORWARD;
	struct ringtap_error *error = NULL;

	if (!map->ring)
		error = ringtap_ring_map(fd, (size_t)pages, mode, &map->ring);
	else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, map->ring->fd))
		error = error_system(errno, "cannot make two events share a ring");
	if (error) {
		report_failure(error);
		return false;
	}
	map->writers++;
	return true;
}

void mmap_release(struct perf_mmap *map)
{
	ringtap_ring_free(map->ring);
	*map = (struct perf_mmap){ .next = map->next };
}

/* In a forward ring, where the first record that has not been returned starts. */
static uint64_t read_position(const struct perf_mmap *map)
{
	return map->ring->position - (uint64_t)(map->span.end - map->span.start);
}

int perf_mmap__read_init(struct perf_mmap *map)
{
	if (!map->ring)
		return -ENOENT;
	if (map->ring->overwrites) {
		/* Until read_done, each pass restarts at the newest record. */
		map->span.start = map->span.end;
		map->ring->tail = map->seen;
		ringtap_ring_begin(map->ring);
	}
	return 0;
}

static __attribute__((noinline)) union perf_event *read_from_next_span(struct perf_mmap *map)
{
	struct ringtap_ring *ring = map->ring;

	if (!ring)
		return NULL;
	if (!ring->overwrites && ring->position == ring->head)
		ring->head = ring_load_head(ring);
	if (!ringtap_ring_next(ring, &map->span))
		return NULL;
	return (union perf_event *)ringtap_span_next(&map->span);
}

union perf_event *perf_mmap__read_event(struct perf_mmap *map)
{
	const struct perf_event_header *record = ringtap_span_next(&map->span);

	return likely(record) ? (union perf_event *)record : read_from_next_span(map);
}

void perf_mmap__consume(struct perf_mmap *map)
{
	struct ringtap_ring *ring = map->ring;

	if (unlikely(!ring))
		return;
	uint64_t position = map->seen;

	if (likely(!ring->overwrites)) {
		position = read_position(map);
		ring_publish_tail(ring, position);
	}
	if (unlikely(!map->writers) && position == ring_load_head(ring))
		mmap_release(map);
}

void perf_mmap__read_done(struct perf_mmap *map)
{
	if (map->ring && map->ring->overwrites)
		map->seen = ring_load_head(map->ring);
}
