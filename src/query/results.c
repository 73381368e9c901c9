/*
 * What a query has found: its counts, what there is to show, and the clauses that matched nothing.
 */
#include "query/query.h"

#define NO_SUCH_EVENT (RINGTAP_WALL_CLOCK - 1)

static uint64_t samples_of(const struct ringtap_query *query, uint32_t event)
{
	return event < query->samples.count ? query->samples.items[event] : 0;
}

uint64_t ringtap_query_samples(const struct ringtap_query *query, uint32_t event)
{
	if (event != RINGTAP_WALL_CLOCK)
		return samples_of(query, event);
	const uint32_t waiting = query->source ? query->source->waiting_event : 0;

	return samples_of(query, 0) + (waiting ? samples_of(query, waiting) : 0);
}

/* With no choice, a clause on events may have left only the clock or only the waits. */
static bool has_time_view(const struct ringtap_query *query)
{
	const uint32_t waiting = query->source->waiting_event;

	if (!waiting || query->pairing.rules)
		return false;
	return query->time || !query->filter.clauses[RINGTAP_CLAUSE_EVENT].is_given ||
	       (samples_of(query, 0) && samples_of(query, waiting));
}

static const struct ringtap_subject *describe(struct ringtap_query *query, uint32_t event,
					      bool is_time_view)
{
	query->subject = (struct ringtap_subject){
		.event = event,
		.name = event == RINGTAP_WALL_CLOCK
				? "wall-clock"
				: ringtap_source_event(query->source, event)->name,
		.measure = ringtap_source_measure(query->source, event),
		.samples = ringtap_query_samples(query, event),
		.is_time_view = is_time_view,
	};
	return &query->subject;
}

const struct ringtap_subject *ringtap_query_subject(struct ringtap_query *query, uint32_t index)
{
	if (!query->source)
		return NULL;
	const uint32_t waiting = query->source->waiting_event;
	const bool has_view = has_time_view(query);

	if (query->pairing.rules && !index--) {
		describe(query, query->pairing.event, true);
		query->subject.name = query->pairing.rules->subject;
		return &query->subject;
	}
	if (has_view && !index--)
		return describe(query,
				query->time == RINGTAP_MEASURE_CPU_TIME	      ? 0
				: query->time == RINGTAP_MEASURE_WAITING_TIME ? waiting
									      : RINGTAP_WALL_CLOCK,
				true);
	for (uint32_t event = 0; event < query->samples.count; event++)
		if (samples_of(query, event) && !(has_view && (!event || event == waiting)) &&
		    !(query->pairing.rules && event == query->pairing.event) && !index--)
			return describe(query, event, false);
	return NULL;
}

struct ringtap_error *ringtap_query_table(struct ringtap_query *query,
					  struct ringtap_profile *profile, uint32_t index,
					  struct ringtap_table **table)
{
	const struct ringtap_subject *subject = ringtap_query_subject(query, index);
	struct ringtap_error *error =
		ringtap_table_new(profile, subject ? subject->event : NO_SUCH_EVENT,
				  query->keys ?: RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION, table);

	/* Every wait ends in the scheduler, so what matters is who led there. */
	if (!error && subject && subject->measure->has_waits)
		ringtap_table_sort(*table, RINGTAP_TABLE_BY_TOTAL);
	return error;
}

const struct ringtap_miss *ringtap_query_miss(struct ringtap_query *query, enum ringtap_clause kind)
{
	if ((unsigned)kind >= CLAUSE_COUNT)
		return NULL;
	const struct clause *clause = &query->filter.clauses[kind];

	if (!clause->was_tested || clause->has_matched)
		return NULL;
	query->miss = (struct ringtap_miss){ kind, (const char *const *)clause->examples,
					     clause->has_more_examples, clause->plain_pattern };
	return &query->miss;
}
