#include "interval/histogram.h"

enum {
	BITS = 6,
	STEPS = 1 << BITS
};

static size_t bucket_of(uint64_t length)
{
	if (length < STEPS)
		return length;
	const unsigned shift = 63 - BITS - (unsigned)__builtin_clzll(length);

	return (size_t)shift * STEPS + (length >> shift);
}

static unsigned shift_of(size_t bucket)
{
	return bucket < STEPS ? 0 : (unsigned)(bucket / STEPS - 1);
}

static uint64_t start_of(size_t bucket)
{
	return (uint64_t)(bucket - (size_t)shift_of(bucket) * STEPS) << shift_of(bucket);
}

bool histogram_add(struct histogram *histogram, uint64_t length)
{
	const size_t bucket = bucket_of(length), count = histogram->counts.count;

	if (unlikely(!count))
		histogram->first = bucket;
	if (unlikely(bucket < histogram->first)) {
		const size_t more = histogram->first - bucket;

		if (!vector_extend(&histogram->counts, count + more))
			return false;
		memmove(histogram->counts.items + more, histogram->counts.items,
			count * sizeof(uint64_t));
		memset(histogram->counts.items, 0, more * sizeof(uint64_t));
		histogram->first = bucket;
	}
	if (!vector_extend(&histogram->counts, bucket - histogram->first + 1))
		return false;
	histogram->counts.items[bucket - histogram->first]++;
	return true;
}

uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
	for (size_t i = 0; i < histogram->counts.count; i++) {
		const size_t bucket = histogram->first + i;

		if (rank <= histogram->counts.items[i])
			return start_of(bucket) + (UINT64_C(1) << shift_of(bucket)) / 2;
		rank -= histogram->counts.items[i];
	}
	return UINT64_MAX;
}

uint64_t histogram_bin(const struct histogram *histogram, unsigned power)
{
	uint64_t count = 0;

	for (size_t i = 0; i < histogram->counts.count; i++)
		if (63 - (unsigned)__builtin_clzll(start_of(histogram->first + i) | 1) == power)
			count += histogram->counts.items[i];
	return count;
}
