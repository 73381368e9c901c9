/* Making a query. */
#include "query/query.h"

#include "interval/kinds.h"

struct ringtap_error *ringtap_query_new(struct ringtap_query **result)
{
	struct ringtap_query *query = calloc(1, sizeof(*query));

	if (!query)
		return error_no_memory();
	for (size_t i = 0; i < CLAUSE_COUNT; i++)
		query->filter.clauses[i].kind = (enum ringtap_clause)i;
	*result = query;
	return NULL;
}

void ringtap_query_free(struct ringtap_query *query)
{
	if (!query)
		return;
	filter_release(&query->filter);
	vector_release(&query->shares);
	vector_release(&query->samples);
	vector_release(&query->reduced);
	field_keys_release(&query->field_keys);
	pairing_release(&query->pairing);
	free(query->field);
	free(query);
}

static struct ringtap_error *check_unread(const struct ringtap_query *query)
{
	return query->source ? error_advise(error_new(RINGTAP_ERROR_INVALID,
						      "the query has read samples already"),
					    "complete it before the first read")
			     : NULL;
}

static struct ringtap_error *check_clause(const struct ringtap_query *query,
					  enum ringtap_clause clause, bool is_range)
{
	const bool takes_ranges = clause == RINGTAP_CLAUSE_TIME ||
				  (clause >= RINGTAP_CLAUSE_PID && clause <= RINGTAP_CLAUSE_CPU);

	if ((unsigned)clause >= CLAUSE_COUNT || takes_ranges != is_range)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "clause %d takes no %s",
					      (int)clause, is_range ? "range" : "name"),
				    "see enum ringtap_clause");
	return check_unread(query);
}

static struct ringtap_error *refuse_backwards(void)
{
	return error_advise(error_new(RINGTAP_ERROR_INVALID, "a range ends before it starts"),
			    "put the smaller number first");
}

struct ringtap_error *ringtap_query_add_name(struct ringtap_query *query,
					     enum ringtap_clause clause, const char *name)
{
	struct ringtap_error *error = check_clause(query, clause, false);

	if (error)
		return error;
	if (!*name)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "a name is empty"),
				    "give a name, or leave it out");
	query->filter.is_used = true;
	return clause_add_name(&query->filter.clauses[clause], name) ? NULL : error_no_memory();
}

struct ringtap_error *ringtap_query_add_range(struct ringtap_query *query,
					      enum ringtap_clause clause, uint64_t least,
					      uint64_t most)
{
	struct ringtap_error *error = check_clause(query, clause, true);

	if (error || least > most)
		return error ?: refuse_backwards();
	query->filter.is_used = true;
	return clause_add_range(&query->filter.clauses[clause],
				(struct number_range){ least, most })
		       ? NULL
		       : error_no_memory();
}

struct ringtap_error *ringtap_query_add_share(struct ringtap_query *query, double from, double to)
{
	struct ringtap_error *error = check_unread(query);

	if (error || from > to)
		return error ?: refuse_backwards();
	/* The last of some slices may overshoot by a rounding error. */
	if (!(from >= 0 && to < 100.001))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "%g%% to %g%% is no share", from, to),
			"give a percentage from 0 to 100");
	query->filter.is_used = query->filter.clauses[RINGTAP_CLAUSE_TIME].is_given = true;
	return vector_push(&query->shares, (struct time_share){ from, to }) ? NULL
									    : error_no_memory();
}

void ringtap_query_set_time(struct ringtap_query *query, enum ringtap_measure_kind time)
{
	query->time = time;
}

struct ringtap_error *ringtap_query_set_field(struct ringtap_query *query, const char *field)
{
	struct ringtap_error *error = check_unread(query);

	if (error)
		return error;
	free(query->field);
	return (query->field = strdup(field)) ? NULL : error_no_memory();
}

struct ringtap_error *ringtap_query_add_field_key(struct ringtap_query *query, const char *field)
{
	return check_unread(query) ?: field_keys_add(&query->field_keys, field);
}

struct ringtap_error *ringtap_query_set_intervals(struct ringtap_query *query,
						  const struct ringtap_interval_options *options)
{
	return check_unread(query) ?: pairing_choose(&query->pairing, options);
}

void ringtap_query_set_keys(struct ringtap_query *query, uint32_t keys)
{
	query->keys = keys;
}
