/* Reading a source through a query. */
#include "query/query.h"

enum {
	FORESIGHT_INTERVAL = 512 /* samples */
};

struct passage {
	struct ringtap_query *query;
	ringtap_visit_fn *visit;
	void *context;
	bool ran_out_of_memory;
};

/* A share leaves out its end, so adjacent shares neither overlap nor leave a gap. */
static struct ringtap_error *turn_shares_into_times(struct ringtap_query *query,
						    struct ringtap_source *source)
{
	uint64_t first, last;

	if (!source->operations->find_span)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID,
				  "percentages of time need a file, and %s can be read only once",
				  source->name),
			"save the recording first, or give the range in seconds");
	struct ringtap_error *error = source->operations->find_span(source, &first, &last);

	if (error)
		return error;
	const double hundredth = (double)(last - first) / 100;

	vector_for_each(share, &query->shares) {
		const struct number_range range = {
			first + (uint64_t)(hundredth * share->from),
			share->to >= 100 ? last : first + (uint64_t)(hundredth * share->to) - 1,
		};

		if (!clause_add_range(&query->filter.clauses[RINGTAP_CLAUSE_TIME], range))
			return error_no_memory();
	}
	return NULL;
}

static struct ringtap_error *bind_source(struct ringtap_query *query, struct ringtap_source *source)
{
	if (query->source)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the query has read another source"),
			"make one query for each session or recording");
	if ((unsigned)query->time > RINGTAP_MEASURE_WALL_TIME)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "measure %d is no time", (int)query->time),
			"choose CPU, waiting or wall time");
	if (query->time > RINGTAP_MEASURE_CPU_TIME && !source->waiting_event)
		return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND,
					      "%s does not hold waiting time", source->name),
				    "record it with `off_cpu`");
	if (query->pairing.rules && (query->field || query->time || query->field_keys.count))
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "intervals weigh their own time, and have no fields"),
				    "choose either them, or fields or another time");
	struct ringtap_error *error =
		source->operations->describe ? source->operations->describe(source) : NULL;

	if (!error && query->field)
		error = source_sum_field(source, query->field);
	if (!error && query->field_keys.count)
		error = field_keys_bind(&query->field_keys, source);
	if (!error && query->pairing.rules)
		error = pairing_bind(&query->pairing, source);
	if (error || (query->shares.count && (error = turn_shares_into_times(query, source))))
		return error;
	clause_merge_ranges(&query->filter.clauses[RINGTAP_CLAUSE_TIME]);
	query->source = source;
	return NULL;
}

static bool give_up(struct passage *passage)
{
	passage->ran_out_of_memory = true;
	return false;
}

static bool count_and_visit(struct passage *passage, const struct ringtap_record *record)
{
	struct ringtap_query *query = passage->query;
	const uint32_t event = record->sample->event;

	if (unlikely(event >= query->samples.count) &&
	    !vector_extend(&query->samples, event + (size_t)1))
		return give_up(passage);
	query->samples.items[event]++;
	return passage->visit(passage->context, record);
}

/* The source's own sample never changes. */
static bool visit_copy(struct passage *passage, const struct ringtap_record *record)
{
	struct filter *filter = &passage->query->filter;
	struct field_keys *keys = &passage->query->field_keys;
	struct sample copy = *sample_of(record->sample);
	const char *values[RINGTAP_FIELD_KEY_LIMIT] = { 0 };

	if (!filter_fold(filter, &copy) ||
	    (keys->count && !field_keys_read(keys, record->sample, values)))
		return give_up(passage);
	copy.field_keys = keys->count ? values : NULL;
	filter_clip(filter, &copy.fields);
	return count_and_visit(passage, &(struct ringtap_record){ record->header, copy.fields.time,
								  &copy.fields });
}

static bool pass_record(void *context, const struct ringtap_record *record)
{
	struct passage *passage = context;
	struct filter *filter = &passage->query->filter;
	bool passes;

	if (!record->sample)
		return passage->visit(passage->context, record);
	if (!filter->is_used && !passage->query->field_keys.count)
		return count_and_visit(passage, record);
	if (!filter_test(filter, sample_of(record->sample), &passes))
		return give_up(passage);
	return !passes || visit_copy(passage, record);
}

static bool pair_record(void *context, const struct ringtap_record *record)
{
	struct passage *passage = context;
	struct pairing *pairing = &passage->query->pairing;
	bool is_taken;

	if (!pairing_take(pairing, record, &is_taken))
		return give_up(passage);
	return !pairing->is_declined && (is_taken || pass_record(passage, record));
}

static struct ringtap_error *read_intervals(struct passage *passage, enum ringtap_reach reach)
{
	struct ringtap_source *source = passage->query->source;
	struct pairing *pairing = &passage->query->pairing;

	pairing->visit = pass_record;
	pairing->context = passage;
	pairing->is_declined = false;
	struct ringtap_error *error = ringtap_source_read(source, reach, pair_record, passage);

	if (!error && !pairing->is_declined &&
	    (source->clock ? reach != RINGTAP_REACH_SETTLED : source->has_ended))
		pairing_finish(pairing);
	return error;
}

static bool wants(void *context, uint64_t first_time, uint64_t last_time)
{
	struct clause *times = context;

	times->was_tested = true;
	vector_for_each(range, &times->ranges)
		if (range->least <= last_time && range->most >= first_time)
			return true;
	return false;
}

/* Unlike an interval, a sample owes nothing to those of other times. */
static struct ringtap_error *read_samples(struct passage *passage, enum ringtap_reach reach)
{
	struct ringtap_source *source = passage->query->source;
	struct clause *times = &passage->query->filter.clauses[RINGTAP_CLAUSE_TIME];

	source->wants = times->is_given ? wants : NULL;
	source->wants_context = times;
	struct ringtap_error *error = ringtap_source_read(source, reach, pass_record, passage);

	source->wants = NULL;
	return error;
}

struct ringtap_error *ringtap_query_read(struct ringtap_query *query, struct ringtap_source *source,
					 enum ringtap_reach reach, ringtap_visit_fn *visit,
					 void *context)
{
	struct passage passage = { query, visit, context, false };
	struct ringtap_error *error = query->source == source ? NULL : bind_source(query, source);

	if (!error)
		error = query->pairing.rules ? read_intervals(&passage, reach)
					     : read_samples(&passage, reach);
	return error ?: passage.ran_out_of_memory ? error_no_memory() : NULL;
}

struct gathering {
	struct ringtap_query *query;
	struct ringtap_profile *profile;
	struct ringtap_error *error;
};

/* The binaries of a long recording are read while its samples still are. */
static bool add_to_profile(void *context, const struct ringtap_record *record)
{
	struct gathering *gathering = context;
	struct ringtap_query *query = gathering->query;

	if (!record->sample)
		return true;
	gathering->error = ringtap_profile_add(gathering->profile, record->sample);
	if (unlikely(++query->gathered % FORESIGHT_INTERVAL == 0) && !gathering->error &&
	    !query->source->clock && !symbolizer_foresee(query->source->symbolizer))
		gathering->error = error_no_memory();
	return !gathering->error;
}

struct ringtap_error *ringtap_query_gather(struct ringtap_query *query,
					   struct ringtap_source *source, enum ringtap_reach reach,
					   struct ringtap_profile *profile)
{
	struct gathering gathering = { query, profile, NULL };
	struct ringtap_error *error =
		ringtap_query_read(query, source, reach, add_to_profile, &gathering);

	return error_first(gathering.error, error);
}
