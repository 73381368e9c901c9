/*
 * A ring's internals, for this folder and for code that consumes part of a batch. Rings deal in
 * bytes and barriers, and do not interpret records.
 */
#pragma once

#include <ringtap/ring.h>

#include "base/error.h"

/* Positions are free-running, like the kernel's: their low bits are the offset in the data. */
struct ringtap_ring {
	struct perf_event_mmap_page *control;
	const unsigned char *data;
	size_t size;
	int fd; /* -1 if the mapping is the caller's */
	bool overwrites;
	uint64_t tail;	       /* where the batch starts */
	uint64_t position;     /* where the batch's next span starts */
	uint64_t head;	       /* where the batch ends */
	unsigned char *joined; /* a buffer for one record that wraps */
};

/* The total size of the whole records within `room` bytes from the current position. */
size_t ring_whole_records(const struct ringtap_ring *ring, size_t room);
/* Ends the batch, and hands only its first `size` bytes back to the kernel. */
void ring_end_after(struct ringtap_ring *ring, size_t size);

/* Copies bytes from a position, wrapping at the ring's end. */
void ring_copy(const struct ringtap_ring *ring, uint64_t position, void *to, size_t size);

/*
 * Acquire: the kernel writes records and then the head, with a write barrier between. No read of a
 * record may be made before this load, or it could see the bytes of an older one.
 */
static inline uint64_t ring_load_head(const struct ringtap_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/*
 * Release: the kernel overwrites whatever lies behind the tail, so every read of those records must
 * be done before this store.
 */
static inline void ring_publish_tail(struct ringtap_ring *ring, uint64_t tail)
{
	ring->tail = tail;
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

/* The header at a position. Records are 8-aligned, so a header never wraps. */
static inline const struct perf_event_header *ring_header_at(const struct ringtap_ring *ring,
							     uint64_t position)
{
	return (const void *)(ring->data + (position & (ring->size - 1)));
}

static inline bool ring_header_is_sound(const struct perf_event_header *header, uint64_t room)
{
	return header->size && header->size % 8 == 0 && header->size <= room;
}
