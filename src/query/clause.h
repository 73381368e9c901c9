/* One clause of a query: its values, and whether a number, a name or a frame matches them. */
#pragma once

#include <regex.h>
#include <ringtap/query.h>

#include "base/error.h"
#include "base/vector.h"

enum {
	CLAUSE_COUNT = RINGTAP_CLAUSE_FOLD + 1,
	CLAUSE_EXAMPLES = 8
};

struct number_range {
	uint64_t least;
	uint64_t most;
};

struct clause_name {
	char *text;
	regex_t *expression; /* NULL unless it is a pattern that is one */
};

struct clause {
	enum ringtap_clause kind;
	bool is_given;
	VECTOR(struct number_range) ranges;
	VECTOR(struct clause_name) names;
	const char *plain_pattern; /* one that failed to compile */

	bool was_tested;
	bool has_matched;
	/* Until it has matched, what it met instead. */
	char *examples[CLAUSE_EXAMPLES + 1];
	bool has_more_examples;
	bool ran_out_of_memory;
};

/* These two return false if memory ran out. */
MUST_CHECK bool clause_add_name(struct clause *clause, const char *text);
MUST_CHECK bool clause_add_range(struct clause *clause, struct number_range range);
/* Sorts the ranges, and joins those that overlap. */
void clause_merge_ranges(struct clause *clause);
void clause_release(struct clause *clause);

/* These set `ran_out_of_memory` if it did. A negative id was not recorded, and matches nothing. */
bool clause_has_id(struct clause *clause, int32_t id);
bool clause_has_name(struct clause *clause, const char *name);
bool clause_has_frame(struct clause *clause, const struct ringtap_frame *frame);
