/*
 * What `trace`, `sched`, `lock` and `kvm stat` share: their flags, and reading intervals from a
 * command, a target or a recording. A function that returns false has said why.
 */
#pragma once

#include <ringtap/tally.h>

#include "reading/reading.h"
#include "record/record.h"
#include "watching/intervals.h"
#include "watching/launch.h"

enum {
	FLAG_WATCH_JSON = FLAG_AFTER_SELECTION,
	FLAG_WATCH_HISTOGRAM,
	FLAG_WATCH_NO_INHERIT,
	FLAG_WATCH_MAX_STACK,
	FLAG_WATCH_TIME,
	FLAG_WATCH_SYMFS,
	FLAG_AFTER_WATCH /* a command's own keys start here */
};

struct watch {
	/* The command sets these. */
	const struct usage *usage;
	/* Takes one of its own flags. */
	bool (*take_flag)(struct watch *watch, int key);
	/* Follows the flags, and makes the tallies. */
	bool (*prepare)(struct watch *watch);
	/* Gets each sample ahead of the tallies, and may clear `*is_counted`. It may be NULL. */
	bool (*take_sample)(struct watch *watch, const struct ringtap_sample *sample,
			    bool *is_counted);
	/* Prints the tallies: at the end, and after each `period` if that is not 0. */
	bool (*sum_up)(struct watch *watch);
	uint64_t period;
	bool is_live_only;
	bool writes_to_stderr; /* while a command has the standard output */

	struct interval_choice choice;
	struct ringtap_session_options session_options;
	struct selection selection;
	struct reading reading;
	char **command;
	const char *output;
	const char *live_flag; /* one that was given, and that a recording has no use for */
	bool json;
	bool has_lines; /* so JSON has one object on each line */
	bool shows_histograms;
	uint64_t max_stack; /* 0 for all frames */
	uint64_t entries;   /* 0 for all rows */

	struct launch launch;
	struct ringtap_session *session;
	struct ringtap_tally *totals;  /* or NULL */
	struct ringtap_tally *threads; /* or NULL */
	struct ringtap_tally_options tally_options[2];
	bool has_failed;
};

/* Tables for struct usage. */
extern const struct flag watch_flags[];
extern const struct flag watch_target_flags[];

/* Parses the flags, does the work, releases everything, and returns the exit status. */
int watch_run(struct watch *watch, int argc, char **argv);
/* Returns 0 to go on, or FLAGS_HELP or FLAGS_WRONG. */
int watch_parse(struct watch *watch, int argc, char **argv);
/* Makes `threads` or `totals`. */
bool watch_add_tally(struct watch *watch, bool by_thread, bool stacks);
bool watch_is_live(const struct watch *watch);
const struct ringtap_health *watch_health(const struct watch *watch);

/*
 * The index of argv[1] among `actions`, which end with NULL. For --help it prints the usage and
 * gives FLAGS_HELP, and for anything else FLAGS_WRONG.
 */
int watch_find_action(const struct usage *usage, const char *const *actions, int argc, char **argv);
