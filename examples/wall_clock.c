/*
 * wall_clock PATTERN FILE | wall_clock PATTERN -p PID
 *
 * Prints where the stacks through a function spend their time, running or waiting: the table of
 * `ringtap report --focus PATTERN -s sym -t , -q`. It reads a recording that was made
 * with --off-cpu, or watches a process until that ends.
 */
#include <string.h>

#include <ringtap/ringtap.h>

#include "check.h"

static void print_table(struct ringtap_source *source, const char *pattern)
{
	struct ringtap_query *query;
	struct ringtap_profile *profile;
	struct ringtap_table *table;
	const struct ringtap_row *row;
	char name[200];

	check(ringtap_query_new(&query));
	check(ringtap_query_add_name(query, RINGTAP_CLAUSE_FOCUS, pattern));
	ringtap_query_set_time(query, RINGTAP_MEASURE_WALL_TIME);
	ringtap_query_set_keys(query, RINGTAP_KEY_FUNCTION);

	check(ringtap_profile_new(&profile));
	while (ringtap_source_wait(source))
		check(ringtap_query_gather(query, source, RINGTAP_REACH_SETTLED, profile));
	check(ringtap_query_gather(query, source, RINGTAP_REACH_ALL, profile));

	check(ringtap_query_table(query, profile, 0, &table));
	const struct ringtap_cost all = ringtap_table_cost(table);

	for (size_t i = 0; (row = ringtap_table_row(table, i)); i++) {
		ringtap_printable(name, sizeof(name), row->frame->function);
		printf("%.2f,%.2f,%s\n", ringtap_cost_percent(row->self, all),
		       ringtap_cost_percent(row->total, all), name);
	}
	ringtap_table_free(table);
	ringtap_profile_free(profile);
	ringtap_query_free(query);
}

int main(int argc, char **argv)
{
	struct ringtap_recording *recording = NULL;
	struct ringtap_session *session = NULL;

	if (argc == 3) {
		check(ringtap_recording_open(argv[2], NULL, &recording));
		print_table(ringtap_recording_source(recording), argv[1]);
	} else if (argc == 4 && strcmp(argv[2], "-p") == 0) {
		RINGTAP_OPTIONS(ringtap_session_options, options, .pids = argv[3], .off_cpu = true,
				.inline_frames = true);

		check(ringtap_session_open(&options, &session));
		check(ringtap_session_start(session));
		print_table(ringtap_session_source(session), argv[1]);
	} else {
		fputs("usage: wall_clock PATTERN FILE | wall_clock PATTERN -p PID\n", stderr);
		return 2;
	}
	ringtap_recording_close(recording);
	ringtap_session_close(session);
	return 0;
}
