#include "format/overflow.h"

/* Beyond this many series, a reader forgets them all, and the next stack of each reads as cut. */
enum {
	SERIES_LIMIT = 1024
};

struct overflow_plan overflow_plan(const struct overflow_series *series, uint32_t series_number,
				   const struct sample *sample)
{
	const uint64_t *chain = sample->fields.chain, *known = series->chain.items;
	uint32_t length = sample->fields.chain_length, room = sample_chain_limit(sample);
	struct overflow_plan plan = { .inner = *sample,
				      .trailer = { .series = series_number,
						   .number = series->number + 1 } };
	uint32_t outer = length - MIN(length, DEEP_CHAIN_PART), shared = 0;

	while (shared < MIN(outer, series->chain.count) &&
	       chain[length - 1 - shared] == known[series->chain.count - 1 - shared])
		shared++;
	plan.trailer.shared_frames = shared;
	plan.trailer.new_frames = outer - shared;
	plan.inner.fields.chain_length = DEEP_CHAIN_PART;
	if (length - shared + sizeof(plan.trailer) / 8 > room) {
		plan.trailer.number = 0;
		plan.inner.fields.chain_length = MIN(room, INLINE_CHAIN_LIMIT);
		sample_set_end(&plan.inner, STACK_END_TOO_DEEP);
	}
	plan.size = sample_encoded_size(&plan.inner, SAMPLE_UNWOUND);
	if (plan.trailer.number)
		plan.size += plan.trailer.new_frames * sizeof(uint64_t) + sizeof(plan.trailer);
	return plan;
}

void overflow_encode(struct overflow_series *series, const struct overflow_plan *plan,
		     const struct sample *sample, unsigned char *to)
{
	const struct ringtap_sample *fields = &sample->fields;
	size_t new_size = plan->trailer.new_frames * sizeof(uint64_t);
	struct perf_event_header *header = (void *)to;

	sample_encode(&plan->inner, SAMPLE_UNWOUND, to);
	if (!plan->trailer.number)
		return;
	memcpy(mempcpy(to + header->size, fields->chain + DEEP_CHAIN_PART, new_size),
	       &plan->trailer, sizeof(plan->trailer));
	header->size = (uint16_t)plan->size;
	header->misc |= SAMPLE_HAS_OVERFLOW;

	series->number = plan->trailer.number;
	series->chain.count =
		vector_reserve(&series->chain, fields->chain_length) ? fields->chain_length : 0;
	if (series->chain.count)
		memcpy(series->chain.items, fields->chain, series->chain.count * sizeof(uint64_t));
}

static struct overflow_series *series_of(struct map *all_series, uint32_t number)
{
	struct overflow_series *series = map_pointer(all_series, number);

	if (series)
		return series;
	if (all_series->count == SERIES_LIMIT)
		overflow_release(all_series);
	series = calloc(1, sizeof(*series));
	if (series && !map_set_pointer(all_series, number, series))
		free(take(series));
	return series;
}

bool overflow_decode(struct map *all_series, struct sample *sample)
{
	const unsigned char *end = (const unsigned char *)sample->record + sample->record->size;
	size_t room = sample->record->size - sample->user_part.end;
	struct ringtap_sample *fields = &sample->fields;
	struct overflow_trailer trailer = { 0 };

	if (room >= sizeof(trailer))
		memcpy(&trailer, end - sizeof(trailer), sizeof(trailer));
	struct overflow_series *series = series_of(all_series, trailer.series);
	size_t new_size = trailer.new_frames * sizeof(uint64_t), inner = fields->chain_length;
	size_t length = inner + trailer.new_frames + trailer.shared_frames;

	if (!series)
		return false;
	if (!trailer.number || !inner || new_size > room - sizeof(trailer) ||
	    length > CHAIN_LIMIT ||
	    (trailer.shared_frames && (trailer.number != series->number + 1 ||
				       trailer.shared_frames > series->chain.count))) {
		sample_set_end(sample, STACK_END_TOO_DEEP);
		return true;
	}
	if (!vector_reserve(&series->chain, length))
		return false;
	uint64_t *chain = series->chain.items;

	memmove(chain + length - trailer.shared_frames,
		chain + series->chain.count - trailer.shared_frames,
		trailer.shared_frames * sizeof(*chain));
	memcpy(mempcpy(chain, fields->chain, inner * sizeof(*chain)),
	       end - sizeof(trailer) - new_size, new_size);
	series->number = trailer.number;
	series->chain.count = length;
	fields->chain = chain;
	fields->chain_length = (uint32_t)length;
	return true;
}

void overflow_release(struct map *all_series)
{
	map_for_each(slot, all_series) {
		vector_release(&((struct overflow_series *)slot->pointer)->chain);
		free(slot->pointer);
	}
	map_release(all_series);
}
