/* Reading a ring in batches. In a forward ring the kernel moves the head, and we move the tail. */
#include "ring/overwrite.h"

size_t ringtap_ring_begin(struct ringtap_ring *ring)
{
	if (unlikely(ring->overwrites))
		return overwrite_begin(ring);
	ring->head = ring_load_head(ring);
	/*
	 * A writer that respects the tail is never over a ring's size ahead, so this data is
	 * invalid.
	 */
	if (unlikely(ring->head - ring->tail > ring->size))
		ring_end_after(ring, ring->head - ring->tail);
	ring->position = ring->tail;
	return ring->head - ring->tail;
}

bool ringtap_ring_next(struct ringtap_ring *ring, struct ringtap_span *span)
{
	const struct perf_event_header *first = ring_header_at(ring, ring->position);
	size_t left = ring->head - ring->position;
	size_t before_end = ring->size - (ring->position & (ring->size - 1));

	if (!left)
		return false;
	if (unlikely(left < sizeof(*first) || !ring_header_is_sound(first, left))) {
		/* The start of the next record is unknown, so drop the rest of the batch. */
		ring->position = ring->head;
		return false;
	}
	size_t size = left <= before_end ? left : ring_whole_records(ring, before_end);

	span->start = (const unsigned char *)first;
	if (!size) {
		size = first->size;
		ring_copy(ring, ring->position, ring->joined, size);
		span->start = ring->joined;
	}
	span->end = span->start + size;
	ring->position += size;
	return true;
}

void ring_end_after(struct ringtap_ring *ring, size_t size)
{
	ring->head = ring->position = ring->tail += size;
	/* Do not dirty the cache line of an idle ring. */
	if (size)
		ring_publish_tail(ring, ring->tail);
}

void ringtap_ring_end(struct ringtap_ring *ring)
{
	if (unlikely(ring->overwrites))
		ring->position = ring->head;
	else
		ring_end_after(ring, ring->position - ring->tail);
}

int ringtap_ring_push(struct ringtap_ring *ring, ringtap_span_fn *consume, void *context)
{
	struct ringtap_span span;
	int result = 0;

	ringtap_ring_begin(ring);
	while (!result && ringtap_ring_next(ring, &span))
		if ((result = consume(context, span)))
			ring->position -= (size_t)(span.end - span.start);
	ringtap_ring_end(ring);
	return result;
}
