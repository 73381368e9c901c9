/* The parts of a report. They print to stdout, and one that returns false has said why. */
#pragma once

#include "reading/reading.h"

enum {
	REPORT_OWN_KEYS = 7,
	REPORT_KEYS = REPORT_OWN_KEYS + RINGTAP_FIELD_KEY_LIMIT,
	REPORT_COLUMNS = REPORT_KEYS + 4
};

struct report_key {
	const char *name;
	const char *alias;
	const char *title;
	enum ringtap_key bit;
	uint64_t field;		 /* the PERF_SAMPLE_* that it needs, if any */
	const char *record_flag; /* for the advice to record again */
};

/* A table's column shows a key or a figure. */
struct report_column {
	const struct report_key *key;
	enum report_figure {
		FIGURE_SELF,
		FIGURE_TOTAL,
		FIGURE_SAMPLES,
		FIGURE_WEIGHT
	} figure;
};

enum report_totals {
	TOTALS_SHOWN,
	TOTALS_FIRST, /* they order the table */
	TOTALS_HIDDEN,
};

enum report_shape {
	SHAPE_GRAPH,
	SHAPE_FRACTAL, /* a line's total is a share of its parent's */
	/* These take the place of the table too. */
	SHAPE_FOLDED,
	SHAPE_FLAT,
};

enum report_stack_value {
	STACK_PERCENT,
	STACK_SAMPLES,
	STACK_WEIGHT,
};

struct report_style {
	const struct report_key *keys[REPORT_KEYS]; /* in the order of their columns */
	size_t key_count;
	uint32_t key_set;
	struct report_field_key {
		struct report_key key;
		char name[128];
	} field_keys[RINGTAP_FIELD_KEY_LIMIT]; /* the keys that are fields of tracepoints */
	size_t field_key_count;
	struct report_column fields[REPORT_COLUMNS]; /* of -F; their keys are among `keys` */
	size_t field_count;
	bool has_only_fields; /* in place of the usual figures */
	bool is_hierarchy;
	bool has_limit;	     /* otherwise each part picks one that keeps it short */
	double limit;	     /* in percent */
	bool has_tree_limit; /* it takes the place of `limit` in the tree */
	double tree_limit;
	bool show_samples;
	bool is_quiet; /* no headings, and in the table only its rows */
	enum report_totals totals;
	bool show_tree;
	enum ringtap_tree_order order;
	enum report_shape shape;
	enum report_stack_value stack_value; /* of folded and flat stacks */
	bool show_paths;		     /* of binaries */
	bool show_own_code;
	bool show_threads;     /* in a table of their own */
	const char *separator; /* between the table's fields, in place of padding; or NULL */
	bool has_colour;
	size_t width; /* from output_width() */
};

/* One event of a profile. */
struct report_subject {
	struct ringtap_profile *profile;
	uint32_t event;
	const char *name;
	const struct ringtap_measure *measure;
	bool has_stacks;
	struct ringtap_table *table; /* by the style's keys */
	struct ringtap_cost cost;    /* of all its samples */
};

/* A binary in whose code, without a name, a part of the profile lies. */
struct report_nameless {
	const struct ringtap_nameless_binary *binary;
	double percent; /* in the event where it is largest */
};

struct screen_annotating;

struct report {
	struct reading reading;
	struct report_style style;
	struct report_subject *subjects; /* the events that have samples */
	size_t subject_count;
	struct report_nameless *nameless; /* those that matter, largest first */
	size_t nameless_count;
	uint64_t reduced; /* the number of samples that have lost frames of library code */
};

static inline double report_percent(const struct report_subject *subject, struct ringtap_cost cost)
{
	return ringtap_cost_percent(cost, subject->cost);
}

/* Damaged weights may not wrap, or a part would outweigh the whole. */
static inline void cost_add(struct ringtap_cost *sum, struct ringtap_cost cost)
{
	sum->samples += cost.samples;
	if (__builtin_add_overflow(sum->weight, cost.weight, &sum->weight))
		sum->weight = UINT64_MAX;
}

/* The index among a row's fields of a key that is one. */
static inline int report_field_of(const struct report_key *key)
{
	return __builtin_ctz(key->bit / RINGTAP_KEY_FIELD);
}

/* Adds the keys of --sort. */
bool report_add_keys(struct report_style *style, const char *list);
/* Adds the columns of --fields. */
bool report_add_fields(struct report_style *style, const char *list);
void report_add_usual_keys(struct report_style *style);
bool report_check_keys(const struct report_style *style, const struct ringtap_event *event);

/* Makes the subjects and finds the nameless binaries, from a reading that has been loaded. */
bool report_sum_up(struct report *report);
void report_release(struct report *report);
/*
 * The table's rows in the style's order, then NULL. The caller frees the list, which may be NULL.
 */
const struct ringtap_row **report_order_rows(const struct report_subject *subject,
					     const struct report_style *style);
/* Whether a row reaches --percent-limit, or 0 without it. */
bool report_row_reaches_limit(const struct report_subject *subject,
			      const struct report_style *style, const struct ringtap_row *row);

/* Whether enough samples have lost frames of library code to say so. */
bool report_has_folded(const struct report *report);

/* Whether the screen of --tui can be shown. */
bool report_check_terminal(void);
/* Shows it until the user leaves, and returns the exit status. */
int report_explore(const struct report *report, const struct screen_annotating *annotating);

void report_print_heading(const struct report *report);
bool report_print_text(const struct report *report);
bool report_print_json(const struct report *report);
/* Lists the program's own functions, if its libraries crowd them out of the table. */
bool report_print_own_code(const struct report_subject *subject, const struct report_style *style);
bool report_print_table(const struct report_subject *subject, const struct report_style *style);
bool report_print_hierarchy(const struct report_subject *subject, const struct report_style *style);
bool report_print_tree(const struct report_subject *subject, const struct report_style *style);
bool report_print_stacks(const struct report_subject *subject, const struct report_style *style);

/* A key's value in one row. */
struct report_cell {
	const struct ringtap_frame *function; /* for its marks; NULL if the name is no function's */
	const char *name;
	char number[16]; /* follows the name */
};

struct report_cell report_cell_of(const struct report_style *style, const struct ringtap_row *row,
				  const struct report_key *key);
size_t report_cell_width(struct report_cell cell);
/* Returns the columns used. */
size_t report_print_cell(struct report_cell cell, size_t room);
/* A name made printable, with a dot wherever it holds the separator. */
void report_print_field(const char *name, const char *separator);
/* A share in seven columns, coloured by its size. */
int report_print_percent(const struct report_style *style, double percent);
/* Starts or ends bold text. */
void report_embolden(const struct report_style *style, bool is_bold);
