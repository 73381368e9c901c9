#include "capture/tap.h"

#include "base/file.h"
#include "base/thread.h"

enum {
	FULL_RING_ROOM = 128 /* a ring with fewer free bytes may have refused a switch record */
};

static int64_t offset_of_clock(clockid_t clock)
{
	AUTO_FREE char *offsets = file_text("/proc/self/timens_offsets");
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	char *at = offsets ? strstr(offsets, name) : NULL;

	if (!at || clock == CLOCK_REALTIME || clock == CLOCK_TAI)
		return 0;
	int64_t seconds = strtoll(at + strlen(name), &at, 10);

	return seconds * (int64_t)SECOND + strtoll(at, NULL, 10);
}

void tap_find_clock_offset(struct tap *tap)
{
	tap->clock_offset = offset_of_clock(tap->sampling.clock);
}

uint64_t tap_now(const struct tap *tap)
{
	if (tap->sampling.clock == CLOCK_OF_TRACES)
		return trace_clock_now(&tap->trace_clock);
	return clock_now(tap->sampling.clock) - (uint64_t)tap->clock_offset;
}

uint64_t tap_clock(const void *tap)
{
	return tap_now(tap);
}

bool tap_index_events(struct tap *tap)
{
	for (size_t i = 0; i < tap->set.events.count; i++)
		vector_for_each(descriptor, &tap->set.events.items[i].descriptors)
			if (!map_set_number(&tap->events_by_id, descriptor->id, i + 1))
				return false;
	return true;
}

bool tap_count_losses(const struct tap *tap, uint64_t *samples, uint64_t *sideband)
{
	bool is_exact = true;

	for (size_t i = 0; i < tap->set.events.count; i++) {
		const struct open_event *event = &tap->set.events.items[i];
		uint64_t lost;

		if (i != SIDEBAND_EVENT && event->role == RING_SIDEBAND)
			continue;
		is_exact &= open_event_lost(event, &lost);
		*(i - FIRST_EVENT < tap->event_count ? samples : sideband) += lost;
	}
	return is_exact;
}

/* For a kernel that does not count losses. Each ring has an open batch. */
static bool has_full_ring(const struct tap *tap)
{
	vector_for_each(station, &tap->rings.stations) {
		const struct ringtap_ring *ring = (*station)->rings[RING_SAMPLES];

		if (ring && ring->head - ring->tail + FULL_RING_ROOM > ring->size)
			return true;
	}
	return false;
}

bool tap_has_lost_pairs(const struct tap *tap, uint64_t *known)
{
	const uint64_t before = *known;

	*known = 0;
	for (size_t i = FIRST_EVENT; i < tap->set.events.count; i++) {
		const struct open_event *event = &tap->set.events.items[i];
		uint64_t lost;

		if (i != tap->switch_event && event->spec.attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!open_event_lost(event, &lost))
			return has_full_ring(tap);
		*known += lost;
	}
	return *known > before;
}

struct ringtap_error *tap_stop(struct tap *tap)
{
	struct ringtap_error *error = NULL;

	/* The sideband goes last, so that every sample has its mappings. */
	for (size_t i = tap->set.events.count; i-- > 0;)
		error = error_first(error, open_event_enable(&tap->set.events.items[i], false));
	tap->is_stopped = true;
	return error;
}

void tap_release(struct tap *tap)
{
	struct attachment *attachment = &tap->attachment;

	event_set_release(&tap->set);
	ring_set_release(&tap->rings);
	target_release(&tap->target);
	map_release(&tap->events_by_id);
	trace_clock_close(&tap->trace_clock);
	vector_release(&tap->unfollowed.processes);
	vector_for_each(witness, &attachment->witnesses)
		release_descriptor(&witness->fd);
	vector_release(&attachment->witnesses);
	vector_release(&attachment->adopted);
	map_release(&attachment->attached);
	map_release(&attachment->closed);
}
