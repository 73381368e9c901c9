/*
 * What the commands that read a recording share. Start from a struct of zeros, pass it the flags,
 * load it, and close it whatever happened. A function that returns false has said why.
 */
#pragma once

#include <ringtap/profile.h>

#include "flags/flags.h"
#include "reading/clauses.h"

enum frame_choice {
	FRAMES_USUAL,
	FRAMES_ALL,
	FRAMES_OWN,
};

struct reading {
	const char *path;
	const char *symfs;
	bool no_inline;
	enum frame_choice frames;
	bool no_join;
	bool source_lines;     /* set by a command that shows files and lines */
	bool keeps_times;      /* set by a command that shows a timeline */
	bool stops_at_samples; /* set by a command that shows only the header */
	bool may_be_empty;     /* set by a command that says itself when it finds nothing */
	struct ringtap_query *query;
	unsigned clauses; /* a bit for each that was given */
	struct ringtap_recording *recording;
	struct ringtap_profile *profile; /* only after reading_load() */
};

/* A table for struct usage. */
extern const struct flag reading_flags[];
/* Another, for the commands where perf has no other meaning for -p. */
extern const struct flag pid_letter_flags[];
/* Another, for the commands that sum samples up. */
extern const struct flag view_flags[];
/* Another, for every command that has stacks to choose from. */
extern const struct flag pattern_flags[];

/* Another, for the commands that show tables to people. */
extern const struct flag frame_flags[];

bool is_pattern_flag(int key);
bool is_frame_flag(int key);
/* Takes a result of flags_next() that is not the command's own. False means wrong usage. */
bool reading_take_flag(struct reading *reading, int key);
bool reading_add_clause(struct reading *reading, enum ringtap_clause clause, const char *text);
/* Takes `optarg` as the value of --symfs. */
bool reading_take_symfs(struct reading *reading);

/* Makes the query, unless a flag has. */
bool reading_has_query(struct reading *reading);
/* The recording to read: -i, or else "-" if stdin is a pipe, or else perf.data. */
const char *reading_path(struct reading *reading);
/* Opens the recording, unless it is open. */
bool reading_open(struct reading *reading);
/*
 * Opens the recording and hands on its records in time order, less samples that are filtered out.
 * `visit` returns false, having said why, to give up.
 */
bool reading_each_record(struct reading *reading, ringtap_visit_fn *visit, void *context);
/* Opens the recording and reads it to its end, so that its counts are complete. */
bool reading_scan(struct reading *reading);
/* The same, and sums every sample into the profile. */
bool reading_load(struct reading *reading);
void reading_close(struct reading *reading);

/* How many samples have passed the filter: of one event, and of all. */
uint64_t reading_samples(const struct reading *reading, uint32_t event);
uint64_t reading_all_samples(const struct reading *reading);
bool reading_is_filtered(const struct reading *reading);
/* A line of a heading on stdout, if there is a filter. */
void reading_print_matches(const struct reading *reading);
/* This and reading_samples() take RINGTAP_WALL_CLOCK too. The name is NULL past the last event. */
const char *reading_event_name(const struct reading *reading, uint32_t index);
/* The view's event, or else the first that has any samples. Names the others. */
uint32_t reading_choose_event(const struct reading *reading);
/* Says that the recording has no samples, and what to do about it. */
void reading_say_empty(const struct reading *reading);
