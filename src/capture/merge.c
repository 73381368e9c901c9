#include "capture/merge.h"

#include "format/notes.h"

bool merge_reserve(struct merge *merge, size_t feeds)
{
	return vector_reserve(&merge->feeds, feeds) && vector_reserve(&merge->heap, feeds);
}

void merge_release(struct merge *merge)
{
	vector_release(&merge->feeds);
	vector_release(&merge->heap);
}

static bool advance(const struct merge *merge, struct feed *feed)
{
	while (unlikely(!(feed->record = ringtap_span_next(&feed->span))))
		if (!feed->ring || !ringtap_ring_next(feed->ring, &feed->span))
			return false;
	/* The next header, and with it the end of this record, where a stack's real size is. */
	__builtin_prefetch(feed->span.start - 8);
	__builtin_prefetch(feed->span.start + 8);
	feed->time = unlikely(record_is_note(feed->record))
			     ? load_u64(feed->record + 1)
			     : record_time(merge->layout, feed->record);
	return true;
}

static bool is_before(const struct feed *a, const struct feed *b)
{
	return a->time < b->time || (a->time == b->time && a < b);
}

void merge_add(struct merge *merge, struct feed given)
{
	struct feed **heap = merge->heap.items, *feed = &merge->feeds.items[merge->feeds.count++];

	*feed = given;
	if (!advance(merge, feed))
		return;
	size_t at = merge->heap.count++;

	for (; at && is_before(feed, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = feed;
}

static void replace_top(struct merge *merge)
{
	struct feed **heap = merge->heap.items, *feed = heap[0];
	size_t at = 0;

	if (!advance(merge, feed))
		feed = heap[--merge->heap.count];
	for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		child += child + 1 < merge->heap.count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], feed))
			break;
		heap[at] = heap[child];
	}
	heap[at] = feed;
}

const struct feed *merge_next(struct merge *merge, uint64_t horizon)
{
	if (merge->top_is_taken)
		replace_top(merge);
	struct feed *top = merge->heap.count ? merge->heap.items[0] : NULL;

	merge->top_is_taken = top && top->time <= horizon;
	if (!merge->top_is_taken)
		return NULL;
	top->taken += top->record->size;
	return top;
}

void merge_end(struct merge *merge)
{
	vector_for_each(feed, &merge->feeds) {
		if (feed->ring && feed->record)
			ring_end_after(feed->ring, feed->taken);
		else if (feed->ring)
			ringtap_ring_end(feed->ring);
	}
	merge->feeds.count = merge->heap.count = 0;
	merge->top_is_taken = false;
}
