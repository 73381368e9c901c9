/*
 * Which samples a reading command uses. A sample must pass every criterion that was given, and
 * passes one by matching any of its values. Start from zeros. False means that it has said why.
 */
#pragma once

#include <ringtap/recording.h>

#include "cli.h"

/* In the order of testing, which is that of their cost. */
enum filter_kind {
	FILTER_TIME,
	FILTER_EVENT,
	FILTER_PID,
	FILTER_TID,
	FILTER_CPU,
	FILTER_COMM,
	FILTER_BINARY,
	FILTER_FUNCTION,
	FILTER_KINDS
};

enum {
	FILTER_EXAMPLES = 8,
	FILTER_VERDICTS = 1024
};

/* A name, or the numbers from `least` to `most`. */
struct filter_value {
	char *name;
	uint64_t least;
	uint64_t most;
	bool is_share; /* a time that filter_place_shares() has yet to work out from these: */
	double from_percent;
	double to_percent;
};

struct criterion {
	struct filter_value *values;
	size_t count;
	bool has_matched;
	/* Until it has, what it met instead. */
	struct filter_value examples[FILTER_EXAMPLES + 1];
	size_t example_count;
	struct verdict {
		const void *subject;
		bool matches;
	} verdicts[FILTER_VERDICTS];
};

struct filter {
	bool is_used;
	bool has_shares;
	struct criterion *criteria[FILTER_KINDS]; /* NULL unless given */
};

/* How messages spell the flag. */
const char *filter_flag(enum filter_kind kind);
/* Adds the values of one flag. */
bool filter_parse(struct filter *filter, enum filter_kind kind, const char *text);
/* Turns percentages into times, given those of the first and last samples. */
void filter_place_shares(struct filter *filter, uint64_t first, uint64_t last);
void filter_release(struct filter *filter);

bool filter_test(struct filter *filter, const struct ringtap_recording *recording,
		 const struct ringtap_sample *sample, bool *passes);
/* After no sample has passed: says which criterion is to blame, and what there is instead. */
void filter_explain(const struct filter *filter, const struct ringtap_recording *recording);
