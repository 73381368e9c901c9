#include "ring/overwrite.h"

#include <linux/membarrier.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>

struct ringtap_error *overwrite_pause(int fd, bool paused)
{
	if (ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, (unsigned long)paused))
		return error_system(errno, "cannot %s an overwrite ring",
				    paused ? "pause" : "resume");
	return NULL;
}

void overwrite_await_writers(void)
{
	/*
	 * A writer holds the RCU read lock from checking the pause flag until it has published its
	 * record, and this command waits for a grace period. Where it is unavailable, as with
	 * nohz_full, sleep a thousand times longer than a write takes.
	 */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		nanosleep(&(struct timespec){ .tv_nsec = 20 * MILLISECOND }, NULL);
}

struct ringtap_error *ringtap_ring_pause(struct ringtap_ring *ring, bool paused)
{
	struct ringtap_error *error = overwrite_pause(ring->fd, paused);

	if (!error && paused)
		overwrite_await_writers();
	return error;
}

size_t overwrite_begin(struct ringtap_ring *ring)
{
	/* Acquire, for the same reason as in a forward ring. Here the head counts down from 0. */
	uint64_t newest = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	size_t fresh = MIN(ring->tail - newest, ring->size);

	ring->tail = ring->position = newest;
	/*
	 * In a full ring the newest record has overwritten part of the oldest, which is left out.
	 */
	ring->head = newest + ring_whole_records(ring, fresh);
	return ring->head - newest;
}

struct ringtap_span overwrite_snapshot(struct ringtap_ring *ring, unsigned char *room)
{
	unsigned char *end = room + ring->size, *start = end;

	for (overwrite_begin(ring); ring->position != ring->head;) {
		size_t size = ring_header_at(ring, ring->position)->size;

		start -= size;
		ring_copy(ring, ring->position, start, size);
		ring->position += size;
	}
	return (struct ringtap_span){ start, end };
}
