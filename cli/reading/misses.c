#include "reading/misses.h"

#include <inttypes.h>
#include <stdlib.h>

static void say_times(const struct ringtap_recording_facts *facts)
{
	const uint64_t second = 1000000000;

	if (!facts->last_time)
		say("the samples have no times: record again with -T");
	else
		say("the samples run from %" PRIu64 ".%09" PRIu64 " to %" PRIu64 ".%09" PRIu64,
		    facts->first_time / second, facts->first_time % second,
		    facts->last_time / second, facts->last_time % second);
}

static void say_examples(const struct ringtap_miss *miss)
{
	const bool are_ids =
		miss->clause >= RINGTAP_CLAUSE_PID && miss->clause <= RINGTAP_CLAUSE_CPU;
	const char *quote = are_ids ? "" : "'";
	char *list = NULL;
	size_t size;
	FILE *stream = open_memstream(&list, &size);

	if (!stream)
		return;
	for (size_t i = 0; miss->examples[i]; i++)
		fprintf(stream, "%s%s%s%s", i ? ", " : "", quote, miss->examples[i], quote);
	if (miss->has_more)
		fputs(", and more, which 'ringtap report --sort' lists", stream);
	if (!fclose(stream))
		say("the samples have %s", list);
	free(list);
}

static void advise_on_pattern(const struct ringtap_miss *miss)
{
	if (miss->plain_pattern)
		say("'%s' is not a valid regular expression, so it was taken as text",
		    miss->plain_pattern);
	else
		say("give a part of a name as 'ringtap report' shows it, or a regular expression");
}

void say_idle_patterns(struct ringtap_query *query)
{
	for (enum ringtap_clause clause = RINGTAP_CLAUSE_IGNORE; clause <= RINGTAP_CLAUSE_FOLD;
	     clause++) {
		const struct ringtap_miss *miss = ringtap_query_miss(query, clause);

		if (!miss)
			continue;
		say("no function matches %s", clause_flag(clause));
		advise_on_pattern(miss);
	}
}

static void advise(const struct ringtap_miss *miss, const struct ringtap_recording_facts *facts)
{
	if (miss->clause == RINGTAP_CLAUSE_TIME)
		say_times(facts);
	else if (miss->clause == RINGTAP_CLAUSE_FOCUS)
		advise_on_pattern(miss);
	else if (miss->examples[0])
		say_examples(miss);
	else if (miss->clause == RINGTAP_CLAUSE_CPU)
		say("the samples have no CPU: record again with --sample-cpu");
	else
		say("the samples do not say which thread they are of: record again");
}

void say_why_nothing_passed(struct ringtap_query *query, unsigned given,
			    const struct ringtap_recording_facts *facts)
{
	const char *earlier = NULL;

	for (enum ringtap_clause clause = 0; clause <= RINGTAP_CLAUSE_FOCUS; clause++) {
		const struct ringtap_miss *miss = ringtap_query_miss(query, clause);

		if (!miss) {
			earlier = given >> clause & 1 ? clause_flag(clause) : earlier;
			continue;
		}
		if (earlier)
			say("no sample that matches %s also matches %s", earlier,
			    clause_flag(clause));
		else
			say("no sample matches %s", clause_flag(clause));
		advise(miss, facts);
		return;
	}
	if (given >> RINGTAP_CLAUSE_IGNORE & 1)
		refuse("--ignore leaves no sample", "give a pattern that matches fewer functions");
}
