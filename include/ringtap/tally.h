/* Tallies: intervals summed by name, with their spread, errors and stacks. */
#ifndef RINGTAP_TALLY_H
#define RINGTAP_TALLY_H

#include <ringtap/interval.h>

struct ringtap_tally;

struct ringtap_tally_options {
	size_t size;
	bool by_thread; /* each thread gets rows of its own */
	bool stacks;	/* their frames end with the source's: see ringtap_session_forget() */
};

RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_tally_new(const struct ringtap_tally_options *options, struct ringtap_tally **tally);
RINGTAP_API void ringtap_tally_free(struct ringtap_tally *tally);
/* Ignores a sample that is no interval. All come from one query, which outlives the tally. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_tally_add(struct ringtap_tally *tally, const struct ringtap_sample *sample);

/* The intervals of a row that have one stack: their waker's if they have one, or else their own. */
struct ringtap_tally_stack {
	struct ringtap_cost cost;
	const char *comm;
	int32_t tid; /* of a waker; otherwise -1 */
	bool is_waker;
	bool is_interrupt;
	bool is_cut;
	const struct ringtap_frame *const *frames; /* innermost first, without the label */
	size_t count;
};

/* Times are in nanoseconds. Of an interval's fields, see ringtap/interval.h. */
struct ringtap_tally_row {
	const char *name;
	const char *type;
	int32_t owner;
	bool is_idle;
	/* These four need `by_thread`; without it they are -1, and the name is "". */
	int32_t pid;
	int32_t tid;
	int32_t vcpu;
	const char *comm; /* the latest */

	uint64_t counts[RINGTAP_INTERVAL_OPEN + 1]; /* by state */
	uint64_t errors;
	uint64_t open_time; /* of those that still go on */
	/* The rest, and the percentiles and the histogram, are of whole intervals. */
	uint64_t total;
	uint64_t least;
	uint64_t most;
	uint64_t most_at;			      /* when the longest began */
	const struct ringtap_tally_stack *most_stack; /* NULL without `stacks` */
};

/*
 * Rows come by falling time, with that of open intervals. NULL past the last. A row lives as long
 * as the tally, and its index until the next addition.
 */
RINGTAP_API const struct ringtap_tally_row *ringtap_tally_row(struct ringtap_tally *tally,
							      size_t index);
/* The length that so many percent do not exceed, to within 1%. */
RINGTAP_API uint64_t ringtap_tally_percentile(const struct ringtap_tally_row *row, double percent);
/* The number of lengths from 2^power to 2^(power + 1) - 1. Power 0 includes a length of 0. */
RINGTAP_API uint64_t ringtap_tally_bin(const struct ringtap_tally_row *row, unsigned power);
/* The errors by falling count. 0 past the last. */
RINGTAP_API int32_t ringtap_tally_error(const struct ringtap_tally_row *row, size_t index,
					uint64_t *count);
/* The stacks by falling time. NULL past the last. */
RINGTAP_API const struct ringtap_tally_stack *
ringtap_tally_stack(const struct ringtap_tally_row *row, size_t index);

#endif
