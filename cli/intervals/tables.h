/* Tallies and stacks, as text on stdout and as JSON. */
#pragma once

#include "intervals/watch.h"
#include "terminal/json.h"

/* A table of one line for each row. */
struct tally_table {
	const char *key_title;
	const char *count_title;
	/* Writes the text of a row's first column. NULL for its name. */
	void (*write_key)(const struct ringtap_tally_row *row, char *text, size_t size);
	/* Whether a row belongs in it. NULL for all. */
	bool (*has)(const struct tally_table *table, const struct ringtap_tally_row *row);
	int32_t wanted;	  /* for `has` */
	bool counts_ends; /* an interval counts once it has ended, and not once it has begun */
};

uint64_t row_count(const struct tally_table *table, const struct ringtap_tally_row *row);
size_t table_count(const struct tally_table *table, struct ringtap_tally *tally);
/* The heaviest stacks of its first rows, if the tally has any. */
void table_print_stacks(const struct watch *watch, const struct tally_table *table,
			struct ringtap_tally *tally);
/* Returns the number of its rows. Without any, it prints nothing. */
size_t table_print(const struct watch *watch, const struct tally_table *table,
		   struct ringtap_tally *tally);
/*
 * Prints a table for each thread of `watch->threads`, after a heading from `print_heading`. Threads
 * come by their longest row.
 */
bool table_print_threads(const struct watch *watch, struct tally_table table,
			 void (*print_heading)(const struct ringtap_tally_row *row));

/* `most` is the number of frames to show, or 0 for all. */
void stack_print(const struct ringtap_frame *const *frames, size_t count, bool is_cut,
		 uint64_t most);
/* The same for a sample, without its label. It prints nothing if there is no stack. */
bool stack_print_of(const struct ringtap_sample *sample, uint64_t most, bool kernel_only);
/* As "name/4211". */
void thread_print(const char *comm, int32_t tid);

json_t *json_of_rows(const struct watch *watch, const struct tally_table *table,
		     struct ringtap_tally *tally);
/* The fields that the intervals of every kind have. */
json_t *json_of_interval(const struct ringtap_sample *sample);
/* Adds a sample's "stack" and "cut", if it has a stack. */
json_t *json_with_stack(json_t *object, const struct ringtap_sample *sample, uint64_t most,
			bool kernel_only);
/* Prints a value on one line, and takes it over. */
bool json_print_line(json_t *value);
/* Prints an object with the version, the losses and these fields. */
bool json_print_summary(const struct watch *watch, const struct field *fields, size_t count);

/* stacks.c: the frames of a sample that are worth showing. `*shown` has none without a stack. */
bool stack_of(const struct ringtap_sample *sample, bool kernel_only, struct ringtap_stack *shown);
/* The number of innermost frames that only lead to a tracepoint. */
size_t stack_overhead(const struct ringtap_frame *const *frames, size_t count);
