/*
 * Putting a file's records in time order. A writer drains its rings in rounds, and nothing after
 * the end of one round is older than anything before the end of the round before. So only two
 * rounds are held at a time. All zeros is an empty queue.
 */
#pragma once

#include "base/vector.h"
#include "format/chunk.h"
#include "format/records.h"

struct ordered_record {
	uint64_t time;
	struct perf_event_header *header;
	struct chunk *chunk;
	uint64_t offset : 47;	   /* in its file, for messages */
	uint64_t follows_loss : 1; /* in its ring */
	int64_t event : 16;	   /* or -1 */
};

enum {
	ORDER_PREFETCH = 8 /* records */
};

/* A round is larger than the cache, so a record has left it since it was put in order. */
static inline void ordered_record_prefetch(const struct ordered_record *record)
{
	__builtin_prefetch(record->header);
	__builtin_prefetch((const char *)record->header + 64);
}

struct order {
	VECTOR(struct ordered_record) records;
	VECTOR(struct ordered_record) scratch;
	VECTOR(size_t) runs; /* where each run of rising times starts, but for the first */
	size_t next;	     /* the records from here up to `ready` may be taken */
	size_t ready;
	uint64_t latest;
	uint64_t latest_of_last_round;
};

/* Takes a reference to the record's chunk. This and the next two return false if memory ran out. */
MUST_CHECK static inline bool order_add(struct order *order, struct ordered_record record)
{
	if (order->records.count > order->ready &&
	    unlikely(record.time < vector_last(&order->records)->time) &&
	    !vector_push(&order->runs, order->records.count))
		return false;
	if (!vector_push(&order->records, record))
		return false;
	record.chunk->references++;
	order->latest = MAX(order->latest, record.time);
	return true;
}

/* Call these, and order_add(), only when order_take() gives no more. */
MUST_CHECK bool order_end_round(struct order *order);
/* Makes the oldest `count` records ready, whatever may yet come. */
MUST_CHECK bool order_flush(struct order *order, size_t count);

static inline size_t order_waiting(const struct order *order)
{
	return order->records.count - order->ready;
}

/* The oldest record that is ready, or NULL. The reference to its chunk passes to the caller. */
static inline const struct ordered_record *order_take(struct order *order)
{
	if (likely(order->next + ORDER_PREFETCH < order->ready))
		ordered_record_prefetch(&order->records.items[order->next + ORDER_PREFETCH]);
	return order->next < order->ready ? &order->records.items[order->next++] : NULL;
}

void order_release(struct order *order);
