/* What people type after a flag: events, lists of CPUs, amounts and filters. It opens no event. */
#include <stdarg.h>

#include "../unit/hybrid_machine.h"
#include "event/syntax.h"
#include "flags/flags.h"
#include "fuzz.h"
#include "reading/clauses.h"

static char root[] = "/tmp/ringtap-fuzz-XXXXXX";
static unsigned lines_said;

/* In place of the command's. Formatting lets the sanitizers see the arguments. */
void say(const char *format, ...)
{
	char line[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	lines_said++;
}

bool failed_for(const char *flag, struct ringtap_error *error)
{
	if (!error)
		return false;
	say("%s: %s", flag, ringtap_error_message(error));
	if (ringtap_error_advice(error))
		say("%s", ringtap_error_advice(error));
	ringtap_error_free(error);
	return true;
}

static void remove_machine(void)
{
	machine_remove(root);
}

static void make_machine(void)
{
	static bool is_made;
	char path[PATH_MAX];

	if (is_made)
		return;
	is_made = true;
	REQUIRE(machine_make(root) && !atexit(remove_machine));
	/* With that PMU, the parser would read whichever file of this machine an input names. */
	snprintf(path, sizeof(path), "%s/" PMU "uprobe/type", root);
	REQUIRE(!remove(path));
}

static void check_error(struct ringtap_error *error)
{
	REQUIRE(!error || (*ringtap_error_message(error) && ringtap_error_advice(error)));
	ringtap_error_free(error);
}

static void parse_events(const char *text)
{
	AUTO(release_events) struct ringtap_events *events = NULL;

	make_machine();
	REQUIRE(!ringtap_events_new(&events));

	struct ringtap_error *error =
		events_parse(events, text, (struct event_roots){ root, root });

	REQUIRE(!error == (events->specs.count > 0));
	check_error(error);
	vector_for_each(spec, &events->specs)
		REQUIRE(spec->name && *spec->name &&
			(spec > events->specs.items || !spec->follows_leader));
	check_error(ringtap_events_set_filter(events, text));
}

static void parse_cpus(const char *text)
{
	AUTO_VECTOR cpu_set cpus = { 0 };
	struct ringtap_error *error = cpu_set_parse(&cpus, text);

	REQUIRE(!error == (cpus.count > 0));
	check_error(error);
	for (size_t i = 1; i < cpus.count; i++)
		REQUIRE(cpus.items[i - 1] < cpus.items[i]);
}

/* A value is taken in silence, or refused with a cause and a cure. */
static bool is_taken(bool parsed)
{
	REQUIRE(lines_said == (parsed ? 0 : 2));
	lines_said = 0;
	return parsed;
}

static void parse_amounts(const char *text)
{
	uint64_t amount;
	double percent;
	bool has_unit;

	if (is_taken(parse_count("-c", text, 1, INT64_MAX, &amount)))
		REQUIRE(amount >= 1 && amount <= INT64_MAX && !is_unit(text));
	if (is_taken(parse_frequency("-F", text, 1, INT32_MAX, &amount)))
		REQUIRE(amount >= 1 && amount <= INT32_MAX);
	if (is_taken(parse_size("-m", text, &amount, &has_unit)))
		REQUIRE(!has_unit_of_time(text) || strchr(text, 'm'));
	if (is_taken(parse_percent("--percent-limit", text, &percent)))
		REQUIRE(percent >= 0 && percent <= 100);
	is_taken(parse_duration("--duration", text, 1000000, &amount));
}

static void parse_filters(const char *text)
{
	struct ringtap_query *query;

	REQUIRE(!ringtap_query_new(&query));
	/* The patterns that follow these are the C library's to parse. */
	for (enum ringtap_clause clause = 0; clause < RINGTAP_CLAUSE_FOCUS; clause++)
		is_taken(clause_parse(query, clause, text));
	ringtap_query_free(query);
}

/* The first byte chooses the parser. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const parsers[])(const char *) = { parse_events, parse_cpus, parse_amounts,
							 parse_filters };

	if (!size)
		return 0;

	AUTO_FREE char *text = strndup((const char *)data + 1, size - 1);

	REQUIRE(text);
	parsers[data[0] % COUNT_OF(parsers)](text);
	return 0;
}
