/* The values of the filters' flags, as perf spells them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "flags/flags.h"
#include "reading/clauses.h"

#define SPACE " \t\r\n"
#define SECOND UINT64_C(1000000000)

const char *clause_flag(enum ringtap_clause kind)
{
	static const char *const flags[CLAUSE_COUNT] = {
		"--time", "--event",   "--pid",	  "--tid",    "--cpu",	"--comms",
		"--dsos", "--symbols", "--focus", "--ignore", "--fold",
	};

	return flags[kind];
}

static bool is_taken(enum ringtap_clause kind, struct ringtap_error *error)
{
	return !failed_for(clause_flag(kind), error);
}

/* Like strsep(), but the commas of map<K, V>::find and cpu/event=1,umask=2/ part nothing. */
static char *next_item(char **list, enum ringtap_clause kind)
{
	char *item = *list;
	int depth = 0;

	for (char *at = item; *at; at++) {
		if (kind == RINGTAP_CLAUSE_FUNCTION && strchr("<(", *at)) {
			depth++;
		} else if (kind == RINGTAP_CLAUSE_FUNCTION && strchr(">)", *at) && depth) {
			depth--;
		} else if (kind == RINGTAP_CLAUSE_EVENT && *at == '/') {
			depth = !depth;
		} else if (*at == ',' && !depth) {
			*at = '\0';
			*list = at + 1;
			return item;
		}
	}
	*list = NULL;
	return item;
}

static bool add_name(struct ringtap_query *query, enum ringtap_clause kind, char *name)
{
	size_t length = strlen(name += strspn(name, SPACE));

	while (length && strchr(SPACE, name[length - 1]))
		length--;
	name[length] = '\0';
	return is_taken(kind, ringtap_query_add_name(query, kind, name));
}

static bool add_numbers(struct ringtap_query *query, enum ringtap_clause kind, char *text)
{
	char *dash = *text ? strchr(text + 1, '-') : NULL;
	uint64_t least, most;

	if (dash)
		*dash = '\0';
	if (!parse_count(clause_flag(kind), text, 0, INT32_MAX, &least) ||
	    !parse_count(clause_flag(kind), dash ? dash + 1 : text, 0, INT32_MAX, &most))
		return false;
	return is_taken(kind, ringtap_query_add_range(query, kind, least, most));
}

static bool refuse_time(const char *text)
{
	say("--time: '%s' is not a range of time", text);
	say("write START,END in seconds as 'ringtap script' shows them, or 0%%-10%%, or 10%%/2");
	return false;
}

/* "10%-30%", or "10%/2" for the second tenth. "10%" is the first. */
static bool add_share(struct ringtap_query *query, char *text)
{
	char *mark = strchr(text, '%');
	uint64_t slice = 1;
	double percent, to;

	if (!mark || (mark[1] && !strchr("-/", mark[1])))
		return refuse_time(text);
	*mark = '\0';
	if (!parse_percent("--time", text, &percent))
		return false;
	if (mark[1] == '-')
		return parse_percent("--time", mark + 2, &to) &&
		       is_taken(RINGTAP_CLAUSE_TIME, ringtap_query_add_share(query, percent, to));
	if (mark[1] && !parse_count("--time", mark + 2, 1,
				    percent > 0 ? (uint64_t)(100 / percent) : 1, &slice))
		return false;
	return is_taken(RINGTAP_CLAUSE_TIME,
			ringtap_query_add_share(query, percent * (double)(slice - 1),
						percent * (double)slice));
}

/* Seconds with up to nine decimals, exactly. An empty text leaves `time` as it is. */
static bool read_time(const char *text, const char *end, uint64_t *time)
{
	uint64_t nanoseconds = 0;

	if (text == end)
		return true;
	for (; text < end && isdigit((unsigned char)*text); text++) {
		if (nanoseconds > (UINT64_MAX / 10) - SECOND)
			return false;
		nanoseconds = nanoseconds * 10 + (uint64_t)(*text - '0') * SECOND;
	}
	text += text < end && *text == '.';
	for (uint64_t unit = SECOND / 10; unit && text < end && isdigit((unsigned char)*text);
	     unit /= 10)
		nanoseconds += (uint64_t)(*text++ - '0') * unit;
	*time = nanoseconds;
	return text == end;
}

static bool add_period(struct ringtap_query *query, const char *text)
{
	const char *comma = strchr(text, ',');
	uint64_t least = 0, most = UINT64_MAX;

	if (!comma || !read_time(text, comma, &least) ||
	    !read_time(comma + 1, strchr(comma, '\0'), &most))
		return refuse_time(text);
	return is_taken(RINGTAP_CLAUSE_TIME,
			ringtap_query_add_range(query, RINGTAP_CLAUSE_TIME, least, most));
}

/* Removes spaces beside `marks`, and replaces other runs of spaces with `separator`. */
static void close_gaps(char *list, const char *marks, char separator)
{
	char *end = list;

	for (const char *at = list; *at;) {
		size_t gap = strspn(at, SPACE);

		at += gap;
		if (!gap)
			*end++ = *at++;
		else if (end != list && *at && !strchr(marks, *at) &&
			 (end[-1] == '%' || !strchr(marks, end[-1])))
			*end++ = separator;
	}
	*end = '\0';
}

static bool add_times(struct ringtap_query *query, char *list)
{
	bool has_shares = strchr(list, '%');
	const char *separators = has_shares ? ", " : " ";
	char *rest;

	/* Among several periods, a comma beside a space is an open end. */
	if (has_shares || strchr(list, ',') == strrchr(list, ','))
		close_gaps(list, ",-/%", ' ');

	char *item = strtok_r(list, separators, &rest);

	if (!item)
		return refuse_time(list);
	for (; item; item = strtok_r(NULL, separators, &rest)) {
		if (!(has_shares ? add_share(query, item) : add_period(query, item)))
			return false;
	}
	return true;
}

static bool add_items(struct ringtap_query *query, enum ringtap_clause kind, char *list)
{
	bool is_numeric = kind == RINGTAP_CLAUSE_PID || kind == RINGTAP_CLAUSE_TID ||
			  kind == RINGTAP_CLAUSE_CPU;

	if (is_numeric)
		close_gaps(list, ",-", ',');
	while (list) {
		char *item = next_item(&list, kind);

		if (!(is_numeric ? add_numbers(query, kind, item) : add_name(query, kind, item)))
			return false;
	}
	return true;
}

bool clause_parse(struct ringtap_query *query, enum ringtap_clause clause, const char *text)
{
	char *list = strdup(text);

	if (!list) {
		say("out of memory");
		return false;
	}
	bool parsed = clause == RINGTAP_CLAUSE_TIME    ? add_times(query, list)
		      : clause >= RINGTAP_CLAUSE_FOCUS ? add_name(query, clause, list)
						       : add_items(query, clause, list);

	free(list);
	return parsed;
}
