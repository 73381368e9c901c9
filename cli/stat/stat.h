/* `ringtap stat`: its request, its counts, and printing them in perf's layouts. */
#pragma once

#include <ringtap/counters.h>

#include "stat/split.h"
#include "watching/selection.h"

enum stat_layout {
	LAYOUT_TABLE,
	LAYOUT_SEPARATED,
	LAYOUT_JSON
};

struct stat_request {
	struct ringtap_session_options session;
	struct selection selection;
	char **command; /* NULL if there is none */
	uint64_t runs;
	/* These three are in nanoseconds. For them and the limit, 0 means none. */
	uint64_t delay;
	uint64_t timeout;
	uint64_t interval;
	uint64_t interval_limit;
	unsigned detail;
	bool is_unscaled;
	enum split split;
	bool only_times;	/* no event is counted */
	bool has_plain_numbers; /* whatever the locale */
	enum stat_layout layout;
	const char *separator;
	const char *path; /* NULL for stderr */
	bool appends;
};

/* Returns 0 to continue, or FLAGS_HELP or FLAGS_WRONG. Release the selection in every case. */
int stat_parse(int argc, char **argv, struct stat_request *request);

/* One quantity over several runs. All zeros is empty. */
struct series {
	uint64_t length;
	double mean;
	double squares; /* the sum of squared deviations from the mean */
};

void series_add(struct series *series, double value);
/* The standard error of the mean, and the same in percent of the mean. */
double series_error(const struct series *series);
double series_spread(const struct series *series);

struct counted_event {
	char *name;
	char *unit;   /* printable */
	double scale; /* the value of one count, in the unit */
	struct perf_event_attr attr;
	bool is_snapshot;
	bool is_supported;
	bool is_split; /* its tallies are in the parts, and not in the whole */
};

bool event_is(const struct counted_event *event, uint32_t type, uint64_t config);
bool event_is_clock(const struct counted_event *event);

struct reading {
	uint64_t value, enabled, running;
	unsigned cpus; /* how many counts it is the sum of */
};

/* One event in one part, over all runs or over one interval. */
struct tally {
	struct series value; /* counts, from the runs in which it got a counter */
	struct series enabled;
	struct series running;
	struct reading last;
	struct reading next; /* the reading in progress */
	unsigned cpus;	     /* 0 if the part does not count the event */
};

/* The whole target, or one of its threads, CPUs, cores and so on. */
struct part {
	struct part_key key;
	char *label;
	struct tally *tallies; /* by event */
	size_t tally_count;
};

/* Returns NULL if the part does not count that event. */
const struct tally *part_tally(const struct part *part, size_t event);

/* Times are in nanoseconds. */
struct stat_results {
	struct counted_event *events;
	size_t event_count;
	struct part whole;
	struct part *parts; /* in the order of their keys */
	size_t part_count;
	struct series elapsed;
	double user_time;
	double system_time;
};

/* Adds the counts since the last reading. Prints an error if it returns false. */
bool results_read(struct stat_results *results, struct ringtap_counters *counters,
		  const struct stat_request *request);
/* Forgets the sums, for the next interval. */
void results_clear(struct stat_results *results);
/* Forgets the last readings, for counters that start anew. */
void results_restart(struct stat_results *results);
void results_release(struct stat_results *results);

/* A figure derived from several counts, such as instructions per cycle. */
struct metric {
	const char *unit; /* NULL if there is no such figure */
	double value;
	enum {
		METRIC_RATE,
		METRIC_RATIO,
		METRIC_PERCENT
	} kind;
};

struct metric metric_of(const struct stat_results *results, const struct part *part, size_t index);

void stat_print_summary(FILE *stream, const struct stat_request *request,
			const struct stat_results *results);
/* `number` counts from 0, and `time` from the start. */
void stat_print_interval(FILE *stream, const struct stat_request *request,
			 const struct stat_results *results, uint64_t number, uint64_t time);
