#include "recorder/chapters.h"

/*
 * A wait and a count follow from earlier records, a raw stack's end is not known before it is read,
 * and a trace has no time.
 */
bool chapters_suit(const struct tap *tap)
{
	vector_for_each(event, &tap->set.events)
		if (event->spec.attr.context_switch || event->role == RING_AUX ||
		    event->spec.attr.sample_type & PERF_SAMPLE_READ)
			return false;
	return !tap->keeps_raw_stacks && tap->event_count <= TALLY_EVENT_LIMIT;
}

static void take_over(struct chapter *chapter, struct reader *reader)
{
	struct file_sink *sink = reader->sink;

	if (sink->digest.size)
		buffer_add(&chapter->digest, sink->digest.bytes, sink->digest.size);
	chapter->digest.failed |= sink->digest.failed;
	file_sink_forget(sink);
	sink->keeps_digest = true;
	tally_cover(&chapter->tally, reader->tally.first_time, reader->tally.last_time);
	for (size_t i = 0; i < STACK_END_COUNT; i++)
		chapter->tally.ends[i] += reader->tally.ends[i];
	reader->tally = (struct tally){ 0 };
}

struct chapter *chapters_end_one(struct chapters *chapters, struct pool *pool)
{
	const size_t events = pool->readers.items->tap->event_count;
	AUTO_FREE uint64_t *samples = calloc(events, sizeof(*samples));
	AUTO_FREE struct chapter *chapter = calloc(1, sizeof(*chapter));

	if (!samples || !chapter || !vector_extend(&chapters->samples_before, events))
		return NULL;
	vector_for_each(reader, &pool->readers) {
		take_over(chapter, reader);
		for (size_t i = 0; i < events; i++)
			samples[i] += reader->samples_by_event[i];
	}
	for (size_t i = 0; i < events; i++) {
		samples[i] -= chapters->samples_before.items[i];
		chapters->samples_before.items[i] += samples[i];
	}
	if (chapter->tally.first_time)
		tally_add_note(&chapter->digest, &chapter->tally, samples, events);
	return take(chapter);
}

void chapter_free(struct chapter *chapter)
{
	if (chapter)
		buffer_release(&chapter->digest);
	free(chapter);
}
