#include "export/firefox_samples.h"

/* Cutting waits into pieces adds at most this many samples, or about 10 MB. */
enum {
	MOST_PIECES = 400000
};

/*
 * The maximum length of a piece of a wait: the sampling interval, or more if that gives too many
 * pieces.
 */
static uint64_t piece_length(const struct ringtap_profile *profile, uint32_t event,
			     uint64_t interval)
{
	double waiting = 0;

	vector_for_each(timed, &profile->timeline) {
		const struct bucket *bucket = &profile->buckets.items[timed->bucket];

		if (bucket->attributes->is_wait && bucket_is_of(bucket, event))
			waiting += (double)timed->weight;
	}
	const uint64_t length = (uint64_t)MIN(waiting / MOST_PIECES, (double)INT64_MAX) + 1;

	return MAX(length, interval);
}

static bool add_wait(struct firefox_samples *samples, struct firefox_sample piece, uint64_t length)
{
	for (uint64_t left = piece.weight; left; left -= piece.weight) {
		piece.weight = MIN(left, length);
		if (!vector_push(&samples->all, piece))
			return false;
		piece.time += piece.weight;
	}
	return true;
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct firefox_sample *a = left, *b = right;

	return COMPARE(a->thread, b->thread) ?: COMPARE(a->time, b->time) ?:
		COMPARE(a->bucket, b->bucket) ?: COMPARE(a->weight, b->weight);
}

bool firefox_samples_gather(struct firefox_samples *samples, const struct ringtap_profile *profile,
			    uint32_t event, const struct subject *subject)
{
	samples->start = UINT64_MAX;
	samples->interval =
		subject->measure->is_time && subject->period ? subject->period : MILLISECOND;
	const uint64_t length = piece_length(profile, event, samples->interval);

	vector_for_each(timed, &profile->timeline) {
		const struct bucket *bucket = &profile->buckets.items[timed->bucket];
		const struct attributes *attributes = bucket->attributes;
		const struct firefox_sample sample = {
			.thread = pair_key((uint32_t)attributes->pid, (uint32_t)attributes->tid),
			.time = timed->time,
			.weight = timed->weight,
			.bucket = bucket,
		};

		if (!bucket_is_of(bucket, event))
			continue;
		samples->start = MIN(samples->start, sample.time);
		samples->has_weights |= sample.weight != 0;
		if (attributes->is_wait ? !add_wait(samples, sample, length)
					: !vector_push(&samples->all, sample))
			return false;
	}
	vector_sort(&samples->all, by_thread_and_time);
	return true;
}
