/*
 * Rings: the buffers that the kernel fills behind a perf_event descriptor.
 *
 * Records are read where they lie. Nothing is allocated or copied, except that a record which
 * wraps around the ring's end is put together in a buffer of the ring's own.
 */
#ifndef RINGTAP_RING_H
#define RINGTAP_RING_H

#include <linux/perf_event.h>
#include <ringtap/error.h>

struct ringtap_ring;

enum ringtap_ring_mode {
	/* When the ring is full, the kernel refuses what is new. */
	RINGTAP_RING_FORWARD,
	/*
	 * It overwrites what is oldest. The event of such a ring has write_backward set, and a
	 * batch is what the ring has gained and still holds, newest first. Pause it around each
	 * batch.
	 */
	RINGTAP_RING_OVERWRITE,
};

/*
 * Maps a ring of `pages` data pages, a power of two, behind any perf_event descriptor. The
 * descriptor stays the caller's, to poll and, once the ring is freed, to close.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_ring_map(int fd, size_t pages, enum ringtap_ring_mode mode, struct ringtap_ring **ring);
/* Builds a ring over a mapping that stays the caller's: a control page, then the data. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_ring_adopt(void *mapping, size_t size,
								   enum ringtap_ring_mode mode,
								   struct ringtap_ring **ring);
RINGTAP_API void ringtap_ring_free(struct ringtap_ring *ring);

/*
 * Has the kernel stop writing to a mapped ring, or go on. A pause returns once no record is half
 * written, which takes milliseconds. What is refused meanwhile counts as lost.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_ring_pause(struct ringtap_ring *ring,
								   bool paused);

/* Whole records that lie one after another in memory, or a piece of a trace. It may be copied. */
struct ringtap_span {
	const unsigned char *start;
	const unsigned char *end;
};

/* Takes the first record off a span, or returns NULL if there is none. */
static inline const struct perf_event_header *ringtap_span_next(struct ringtap_span *span)
{
	const struct perf_event_header *record =
		(const struct perf_event_header *)(const void *)span->start;
	size_t left = (size_t)(span->end - span->start);

	if (left < sizeof(*record) || record->size < sizeof(*record) || record->size > left)
		return NULL;
	/* Each record's place depends on the one before, so the walk goes at the cache's speed. */
	__builtin_prefetch(span->start + 512);
	span->start += record->size;
	return record;
}

/* Starts a batch of all the records that the kernel has written. Returns its size in bytes. */
RINGTAP_API size_t ringtap_ring_begin(struct ringtap_ring *ring);
/*
 * Gives the next span of the batch, which has at most three: up to the ring's end, the record that
 * wraps, and the rest. Returns false when there are no more. Spans live until the batch ends.
 */
RINGTAP_API bool ringtap_ring_next(struct ringtap_ring *ring, struct ringtap_span *span);
/* Ends the batch, and hands the spans that were given back to the kernel in one step. */
RINGTAP_API void ringtap_ring_end(struct ringtap_ring *ring);

/* Returns 0 to go on. Any other value stops the push, and leaves this span in a forward ring. */
typedef int ringtap_span_fn(void *context, struct ringtap_span span);

/* Hands one batch to `consume`, span by span. Returns what `consume` last returned, or 0. */
RINGTAP_API int ringtap_ring_push(struct ringtap_ring *ring, ringtap_span_fn *consume,
				  void *context);

/* The second area of a ring, which a PMU that traces fills with a stream of bytes. */
struct ringtap_aux;

/*
 * `ring` is a mapped forward ring, and outlives the area. Disable the event around each batch of
 * one that overwrites. The kernel disables the event of one that does not when it is full.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_aux_map(struct ringtap_ring *ring,
								size_t pages,
								enum ringtap_ring_mode mode,
								struct ringtap_aux **aux);
RINGTAP_API void ringtap_aux_free(struct ringtap_aux *aux);

/* Bytes of the stream, where they lie: in two pieces if they wrap. It may be copied. */
struct ringtap_aux_batch {
	uint64_t offset; /* in the stream */
	size_t size;
	struct ringtap_span pieces[2];
};

/* Up to `limit` bytes that have not been read: the oldest, or the newest if the area overwrites. */
RINGTAP_API struct ringtap_aux_batch ringtap_aux_begin(struct ringtap_aux *aux, size_t limit);
RINGTAP_API void ringtap_aux_end(struct ringtap_aux *aux, const struct ringtap_aux_batch *batch);
/* As ringtap_ring_push(), with each piece. */
RINGTAP_API int ringtap_aux_push(struct ringtap_aux *aux, ringtap_span_fn *consume, void *context);

#endif
