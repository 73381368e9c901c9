#include "query/filter.h"

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_NO,
	VERDICT_YES
};

void filter_release(struct filter *filter)
{
	for (size_t i = 0; i < CLAUSE_COUNT; i++) {
		clause_release(&filter->clauses[i]);
		vector_release(&filter->verdicts[i]);
	}
	vector_release(&filter->folded);
	vector_release(&filter->frames);
}

bool filter_clip(const struct filter *filter, struct ringtap_sample *sample)
{
	const uint64_t start = sample->time, length = sample->is_wait ? sample->period : 1;
	uint64_t first = 0, within = 0;

	vector_for_each(range, &filter->clauses[RINGTAP_CLAUSE_TIME].ranges) {
		const uint64_t from = MAX(start, range->least),
			       to = MIN(start + length - 1, range->most);

		if (!start || from > to)
			continue;
		first = first ?: from;
		within += to - from + 1;
	}
	if (first && sample->is_wait) {
		sample->time = first;
		sample->period = within;
	}
	return first;
}

static bool has_time(const struct filter *filter, struct ringtap_sample copy)
{
	return filter_clip(filter, &copy);
}

/* NULL if memory ran out. */
static uint8_t *verdict_on(struct filter *filter, struct clause *clause, uint32_t subject)
{
	if (vector_extend(&filter->verdicts[clause->kind], subject + (size_t)1))
		return &filter->verdicts[clause->kind].items[subject];
	clause->ran_out_of_memory = true;
	return NULL;
}

static bool has_event(struct filter *filter, struct clause *clause, const struct sample *sample)
{
	const uint32_t event = sample->fields.event;
	uint8_t *verdict = verdict_on(filter, clause, event);

	if (verdict && !*verdict)
		*verdict =
			clause_has_name(clause, ringtap_source_event(sample->source, event)->name)
				? VERDICT_YES
				: VERDICT_NO;
	return verdict && *verdict == VERDICT_YES;
}

static bool has_location(struct filter *filter, struct clause *clause,
			 struct symbolizer *symbolizer, uint32_t location)
{
	uint8_t *verdict = verdict_on(filter, clause, location);

	if (likely(!verdict || *verdict))
		return verdict && *verdict == VERDICT_YES;
	const struct frames frames = symbolizer_frames(symbolizer, location);
	bool matches = false;

	clause->ran_out_of_memory |= !frames.count;
	for (uint32_t i = 0; i < frames.count && !matches; i++)
		matches = clause_has_frame(clause, &frames.items[i]);
	*verdict = matches ? VERDICT_YES : VERDICT_NO;
	return matches;
}

static bool has_frame(struct filter *filter, struct clause *clause, const struct sample *sample)
{
	struct symbolizer *symbolizer = sample->source->symbolizer;
	struct locations *locations = symbolizer_locations(symbolizer);

	clause->ran_out_of_memory |=
		!(clause->kind < RINGTAP_CLAUSE_FOCUS ? locations_find_ip
						      : locations_find_stack)(locations, sample);
	vector_for_each(frame, &locations->frames)
		if (has_location(filter, clause, symbolizer, frame->location))
			return true;
	return false;
}

static bool matches(struct filter *filter, struct clause *clause, const struct sample *sample)
{
	switch (clause->kind) {
	case RINGTAP_CLAUSE_TIME:
		return has_time(filter, sample->fields);
	case RINGTAP_CLAUSE_EVENT:
		return has_event(filter, clause, sample);
	case RINGTAP_CLAUSE_PID:
		return clause_has_id(clause, sample->fields.pid);
	case RINGTAP_CLAUSE_TID:
		return clause_has_id(clause, sample->fields.tid);
	case RINGTAP_CLAUSE_CPU:
		return clause_has_id(clause, sample->fields.cpu);
	case RINGTAP_CLAUSE_COMM:
		return clause_has_name(clause, sample->fields.comm);
	default:
		return has_frame(filter, clause, sample);
	}
}

/* A session that has forgotten its names gives the same numbers to other locations. */
static void follow_naming(struct filter *filter, const struct ringtap_source *source)
{
	if (likely(filter->naming == source->naming))
		return;
	filter->naming = source->naming;
	for (size_t i = 0; i < CLAUSE_COUNT; i++)
		vector_release(&filter->verdicts[i]);
	vector_release(&filter->folded);
}

bool filter_test(struct filter *filter, const struct sample *sample, bool *passes)
{
	follow_naming(filter, sample->source);
	*passes = true;
	for (size_t kind = 0; kind < RINGTAP_CLAUSE_FOLD && *passes; kind++) {
		struct clause *clause = &filter->clauses[kind];

		if (!clause->is_given)
			continue;
		const bool is_match = matches(filter, clause, sample);

		if (clause->ran_out_of_memory)
			return false;
		clause->was_tested = true;
		clause->has_matched |= is_match;
		*passes = is_match != (kind == RINGTAP_CLAUSE_IGNORE);
	}
	return true;
}

static bool is_kept(void *context, const struct ringtap_frame *frame)
{
	struct clause *clause = context;
	const bool is_match = clause_has_frame(clause, frame);

	clause->has_matched |= is_match;
	return !is_match;
}

static bool fold_location(struct filter *filter, struct symbolizer *symbolizer, uint32_t *location)
{
	struct clause *clause = &filter->clauses[RINGTAP_CLAUSE_FOLD];

	if (!vector_extend(&filter->folded, *location + (size_t)1))
		return false;
	uint64_t *known = &filter->folded.items[*location];

	if (*known)
		*location = (uint32_t)(*known - 1);
	else if (!symbolizer_narrow(symbolizer, location, is_kept, clause))
		return false;
	*known = *location + UINT64_C(1);
	return !clause->ran_out_of_memory;
}

bool filter_fold(struct filter *filter, struct sample *copy)
{
	struct symbolizer *symbolizer = copy->source->symbolizer;
	struct locations *locations = symbolizer_locations(symbolizer);

	if (!filter->clauses[RINGTAP_CLAUSE_FOLD].is_given)
		return true;
	filter->clauses[RINGTAP_CLAUSE_FOLD].was_tested = true;
	filter->frames.count = 0;
	if (!locations_find_stack(locations, copy) ||
	    !vector_reserve(&filter->frames, locations->frames.count))
		return false;
	vector_for_each(frame, &locations->frames) {
		struct located_frame left = { .address = frame->address,
					      .location = frame->location };

		if (!fold_location(filter, symbolizer, &left.location))
			return false;
		if (left.location != NO_LOCATION)
			filter->frames.items[filter->frames.count++] = left;
	}
	/* With no caller left to take its cost, the outermost frame stays. */
	if (!filter->frames.count)
		filter->frames.items[filter->frames.count++] = locations->frames.items[0];
	copy->folded = filter->frames.items;
	copy->folded_count = (uint32_t)filter->frames.count;
	return true;
}
