/* A graph's functions as the rows of a table, for the screen and for top's plain tables. */
#pragma once

#include <ringtap/graph.h>

#include "screen/line.h"

enum {
	FILTER_SIZE = 128
};

/* Which rows and columns there are. */
struct row_choice {
	bool by_total;
	bool hides_total;
	bool shows_samples;
	bool hides_way_to_waits; /* the kernel's functions that every wait passes through */
	char filter[FILTER_SIZE];
	uint64_t most; /* 0 for all */
	double limit;  /* in percent */
	/* Whose callers and callees are shown; NULL for the list. */
	const struct ringtap_frame *centre;
};

struct row {
	const struct ringtap_frame *function;
	const struct ringtap_call *call;
	double self; /* percentages */
	double total;
	double rank;
	enum row_role {
		ROLE_CALLER,
		ROLE_FUNCTION,
		ROLE_CALLEE
	} role;
};

/* The rows in order, which the caller frees. Says why if it returns NULL. */
struct row *rows_of(const struct ringtap_graph *graph, const struct row_choice *choice,
		    size_t *count);
/* Whether the text is in the function's name or in its binary's, in any case. */
bool function_matches(const struct ringtap_frame *function, const char *text);

/* These fill LINE_SIZE bytes with printable text. */
void rows_format_titles(const struct row_choice *choice, size_t width, char *line);
void rows_format(const struct row_choice *choice, const struct row *row, size_t width, char *line);
