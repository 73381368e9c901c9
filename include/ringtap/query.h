/*
 * Queries: which samples of a source count, which of their frames, what they weigh, and by which
 * keys they are summed. A query without clauses takes every sample as it is.
 *
 * A sample must pass every clause that is given, and passes one by matching any of its values.
 * Folding changes the frames of a sample, and not its `ip` or `chain`. If it would leave no frame,
 * the outermost stays.
 */
#ifndef RINGTAP_QUERY_H
#define RINGTAP_QUERY_H

#include <ringtap/profile.h>

struct ringtap_query;

/* In the order of testing. */
enum ringtap_clause {
	RINGTAP_CLAUSE_TIME,  /* ranges on the samples' clock; a wait weighs its part within them */
	RINGTAP_CLAUSE_EVENT, /* names; "cycles" also stands for "cycles:u" */
	RINGTAP_CLAUSE_PID,   /* ranges, as are the next two */
	RINGTAP_CLAUSE_TID,
	RINGTAP_CLAUSE_CPU,
	RINGTAP_CLAUSE_COMM,	 /* names of threads */
	RINGTAP_CLAUSE_BINARY,	 /* short names or paths of where the sample was taken */
	RINGTAP_CLAUSE_FUNCTION, /* names or labels, likewise */
	/*
	 * These take patterns. A pattern matches a function whose name holds it as text, or matches
	 * it as a POSIX extended regular expression. A label or an operator, such as "[runnable]",
	 * "step [left.c]" or "operator|", is only text.
	 */
	RINGTAP_CLAUSE_FOCUS,  /* keeps the stacks through such a function */
	RINGTAP_CLAUSE_IGNORE, /* drops them */
	RINGTAP_CLAUSE_FOLD,   /* drops only those frames, so that their callers get their cost */
};

RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_query_new(struct ringtap_query **query);
RINGTAP_API void ringtap_query_free(struct ringtap_query *query);

/* Clauses, the measure and fields are set before the first read. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_query_add_name(struct ringtap_query *query, enum ringtap_clause clause, const char *name);
/* Both ends belong to the range. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_query_add_range(struct ringtap_query *query,
									enum ringtap_clause clause,
									uint64_t least,
									uint64_t most);
/* A range of time, in percent of a recording. That must be a file, which is then read twice. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_query_add_share(struct ringtap_query *query,
									double from, double to);

/* Chooses CPU, waiting or wall time. By default it is wall time if there are waits. */
RINGTAP_API void ringtap_query_set_time(struct ringtap_query *query,
					enum ringtap_measure_kind time);
/*
 * Makes the samples of each tracepoint that has this field weigh its value, for the whole source.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_query_set_field(struct ringtap_query *query,
									const char *field);
/*
 * Makes a field of tracepoints, as "fd" or "sched_switch.next_pid", a key that tables can have: see
 * RINGTAP_KEY_FIELD. Samples without it have the value "-".
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_query_add_field_key(struct ringtap_query *query, const char *field);
/* A set of enum ringtap_key for its tables. By default they are the binary and the function. */
RINGTAP_API void ringtap_query_set_keys(struct ringtap_query *query, uint32_t keys);

/*
 * As ringtap_source_read(), less the samples that do not pass. A query reads only one source, which
 * outlives it. A source gives each record once, so a second query sees only what is left. With a
 * range of time, this one may already have passed over later samples outside it.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_query_read(struct ringtap_query *query, struct ringtap_source *source,
		   enum ringtap_reach reach, ringtap_visit_fn *visit, void *context);
/* The same into a profile. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_query_gather(struct ringtap_query *query, struct ringtap_source *source,
		     enum ringtap_reach reach, struct ringtap_profile *profile);

/*
 * Takes the frames of inlined library code out of a profile that the query has gathered, so that
 * their cost is that of the function around them. Library code is known by where its source lies.
 * Functions that the query's FUNCTION and FOCUS clauses name stay. `*changed` is the number of
 * samples that have lost a frame.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_query_keep_own_frames(struct ringtap_query *query, struct ringtap_profile *profile,
			      uint64_t *changed);
/*
 * A table of only the program's own functions: those whose source is known, and is no library's.
 * The self cost of each includes the library and kernel code that it calls.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_own_table(struct ringtap_profile *profile, uint32_t event,
			  struct ringtap_table **table);

/* The rest is about what has been read so far. */

/* The number of an event's samples that have passed. `event` may be RINGTAP_WALL_CLOCK. */
RINGTAP_API uint64_t ringtap_query_samples(const struct ringtap_query *query, uint32_t event);

/* What there is to show: an event, or the chosen time in place of the clock and the waits. */
struct ringtap_subject {
	uint32_t event; /* for tables, trees, graphs and exports */
	const char *name;
	const struct ringtap_measure *measure;
	uint64_t samples;
	bool is_time_view; /* the chosen time or intervals, which comes first and may have no
			      samples */
};

/* NULL past the last. The result is valid until the next call. */
RINGTAP_API const struct ringtap_subject *ringtap_query_subject(struct ringtap_query *query,
								uint32_t index);
/*
 * The table of a subject, from a profile that the query has gathered. It is in the order of total
 * weight if the subject has waits, and empty past the last subject.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_query_table(struct ringtap_query *query,
								    struct ringtap_profile *profile,
								    uint32_t index,
								    struct ringtap_table **table);

/* A clause that samples were tested by, and that none has matched. */
struct ringtap_miss {
	enum ringtap_clause clause;
	/* The first few values that the samples had instead, as text. Ends with NULL. */
	const char *const *examples;
	bool has_more;
	/* One of its patterns that is no regular expression, and was taken as text; or NULL. */
	const char *plain_pattern;
};

/* NULL if the clause is not given, or is no miss. The result is valid until the next call. */
RINGTAP_API const struct ringtap_miss *ringtap_query_miss(struct ringtap_query *query,
							  enum ringtap_clause clause);

#endif
