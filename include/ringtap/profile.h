/* Profiles: samples summed by stack, and the tables, trees and exports that are made from them. */
#ifndef RINGTAP_PROFILE_H
#define RINGTAP_PROFILE_H

#include <stdio.h>

#include <ringtap/file.h>
#include <ringtap/measure.h>
#include <ringtap/recording.h>

struct ringtap_profile;

RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_new(struct ringtap_profile **profile);
RINGTAP_API void ringtap_profile_free(struct ringtap_profile *profile);

/* Call this before adding samples, for the exports that have a timeline. It costs 24 bytes each. */
RINGTAP_API void ringtap_profile_keep_times(struct ringtap_profile *profile);

/* All samples come from one session or recording, which must outlive the profile. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_add(struct ringtap_profile *profile, const struct ringtap_sample *sample);

/* A number of samples, and the sum of their periods. It may be copied. */
struct ringtap_cost {
	uint64_t samples;
	uint64_t weight;
};

/* A part as a percentage of a whole: by weight, or by samples if the whole weighs nothing. */
RINGTAP_API double ringtap_cost_percent(struct ringtap_cost part, struct ringtap_cost whole);

/*
 * Sums the samples of one event that were taken in code without a name. `costs` gets an entry for
 * each of the first `count` binaries of ringtap_recording_nameless().
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_weigh_nameless(struct ringtap_profile *profile, uint32_t event,
			       struct ringtap_cost *costs, uint32_t count);

/* What tells the rows of a table apart. */
enum ringtap_key {
	RINGTAP_KEY_COMM = 1 << 0,
	RINGTAP_KEY_PID = 1 << 1,
	RINGTAP_KEY_TID = 1 << 2,
	RINGTAP_KEY_CPU = 1 << 3,
	RINGTAP_KEY_BINARY = 1 << 4,
	RINGTAP_KEY_FUNCTION = 1 << 5,
	RINGTAP_KEY_LINE = 1 << 6,
	/* The first of ringtap_query_add_field_key(). Each further one is the next bit. */
	RINGTAP_KEY_FIELD = 1 << 7,
};

enum {
	RINGTAP_FIELD_KEY_LIMIT = 4
};

/* Only the fields that the table's keys cover mean anything. */
struct ringtap_row {
	struct ringtap_cost self;  /* samples whose innermost frame is here */
	struct ringtap_cost total; /* samples with any frame here, each counted once */
	const char *comm;
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	const struct ringtap_frame *frame;
	const char *fields[RINGTAP_FIELD_KEY_LIMIT]; /* as text, which lives as long as the query */
};

struct ringtap_table;

/* Sums one event's samples by `keys`, a set of enum ringtap_key. The profile outlives the table. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_table_new(struct ringtap_profile *profile,
								  uint32_t event, uint32_t keys,
								  struct ringtap_table **table);
RINGTAP_API void ringtap_table_free(struct ringtap_table *table);
/* Rows come by falling self weight, then total weight. NULL past the last. */
RINGTAP_API const struct ringtap_row *ringtap_table_row(const struct ringtap_table *table,
							size_t index);

enum ringtap_table_order {
	RINGTAP_TABLE_BY_SELF, /* as it is made */
	RINGTAP_TABLE_BY_TOTAL,
};

RINGTAP_API void ringtap_table_sort(struct ringtap_table *table, enum ringtap_table_order order);
/* The cost of all its samples. */
RINGTAP_API struct ringtap_cost ringtap_table_cost(const struct ringtap_table *table);

enum ringtap_node_kind {
	RINGTAP_NODE_ROOT,
	RINGTAP_NODE_COMM,     /* the threads of one name; these are the root's children */
	RINGTAP_NODE_CUT,      /* stands for the frames that cut stacks lack */
	RINGTAP_NODE_FUNCTION, /* has a frame */
};

/* A node of a call tree. Children come by falling total weight. */
struct ringtap_node {
	enum ringtap_node_kind kind;
	const char *name;		   /* "all", the thread name, "[cut]" or the function */
	const struct ringtap_frame *frame; /* one of the function's frames, or NULL */
	struct ringtap_cost self;
	struct ringtap_cost total;
	const struct ringtap_node *parent;
	const struct ringtap_node *first_child;
	const struct ringtap_node *next_sibling;
};

enum ringtap_tree_order {
	RINGTAP_TREE_CALLERS_FIRST, /* from each entry point to what it calls */
	RINGTAP_TREE_CALLEES_FIRST, /* from each innermost function to what called it */
};

struct ringtap_tree;

/* Merges one event's stacks by thread name and function. The profile outlives the tree. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_tree_new(struct ringtap_profile *profile,
								 uint32_t event,
								 enum ringtap_tree_order order,
								 struct ringtap_tree **tree);
RINGTAP_API void ringtap_tree_free(struct ringtap_tree *tree);
/* A tree can be thousands of levels deep. */
RINGTAP_API const struct ringtap_node *ringtap_tree_root(const struct ringtap_tree *tree);

/* A line of a tree that has been cut down for reading. */
struct ringtap_outline_line {
	const struct ringtap_node *node; /* NULL if the line sums up small branches */
	size_t folded;			 /* the number of those */
	struct ringtap_cost self;
	struct ringtap_cost total;
	struct ringtap_cost parent_total;
	size_t recursion; /* the most calls in a row that the line stands for */
	size_t level;	  /* an only child stays at its parent's level */
	bool opens_branch;
	bool is_last_branch;
};

typedef void ringtap_outline_fn(void *context, const struct ringtap_outline_line *line);

/*
 * Visits a tree's lines from top to bottom. Direct recursion is one line, with the calls of all its
 * levels merged below it. Branches with less than `limit` percent are left out.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_tree_outline(const struct ringtap_tree *tree, double limit, ringtap_outline_fn *visit,
		     void *context);

enum ringtap_export_format {
	/*
	 * Lines of COMM;outermost;...;innermost SAMPLES. Where samples differ in weight, the number
	 * is their weight, and a time is in microseconds.
	 */
	RINGTAP_EXPORT_FOLDED,
	RINGTAP_EXPORT_SVG,	/* a flame graph with hover, zoom and search */
	RINGTAP_EXPORT_HTML,	/* a report of every event; it needs `recording` and times */
	RINGTAP_EXPORT_PPROF,	/* profile.proto, which its readers expect gzipped */
	RINGTAP_EXPORT_FIREFOX, /* the Firefox Profiler's JSON; see ringtap_profile_keep_times() */
};

struct ringtap_diff;

struct ringtap_export_options {
	size_t size;
	enum ringtap_export_format format;
	uint32_t event;
	const char *title;    /* for formats that show one */
	const char *subtitle; /* likewise */
	/* Whose samples these are, read to its end. It gives the measure, the date and the
	 * warnings. */
	const struct ringtap_recording *recording;
	bool sources; /* HTML: copy hot lines from the source files; see source_lines */
	bool gzip;
	/* Without a recording, the event of a profile that may be empty. */
	const struct ringtap_event *live_event;
	uint64_t start_time; /* of the samples, in nanoseconds since 1970; 0 for the recording's */
	uint64_t duration;   /* in nanoseconds; 0 if unknown */
	const struct ringtap_diff *diff; /* SVG: draw its call paths, coloured by change */
	const struct ringtap_owner
		*owner;	     /* of a new file, when exporting to a path; may be NULL */
	bool counts_samples; /* folded: even if they differ in weight, unless there are waits */
	bool annotations;    /* HTML: copy the hot instructions of the hottest functions */
};

/* Writes the profile to `stream`, and flushes it. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_export(struct ringtap_profile *profile,
		       const struct ringtap_export_options *options, FILE *stream);
/* The same to a path: see ringtap/file.h. An earlier file stays until the new one is complete. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_export_file(struct ringtap_profile *profile,
			    const struct ringtap_export_options *options, const char *path);

/* The limits of one piece of an export. 0 means that there is none. */
struct ringtap_piece_options {
	size_t size;
	size_t bytes;	    /* before compression */
	size_t stacks;	    /* what pprof calls samples */
	size_t depth;	    /* a deeper stack has "[frames left out]" for its middle */
	size_t text;	    /* a name with more bytes ends in an ellipsis */
	uint64_t time_step; /* nanoseconds between the start times of pieces */
};

/* A piece lasts until its callback returns. */
struct ringtap_piece {
	const void *bytes;
	size_t size;
	size_t plain_size; /* before compression */
	uint64_t samples;
	uint64_t start_time;
};

typedef void ringtap_piece_fn(void *context, const struct ringtap_piece *piece);

/*
 * Exports pprof for a server with limits: as whole profiles that hold each sample once between
 * them. Threads of one name are summed, so there are no pid and tid labels. Names that a running
 * JIT has written since the samples were added are used.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_profile_export_pieces(
	struct ringtap_profile *profile, const struct ringtap_export_options *options,
	const struct ringtap_piece_options *limits, ringtap_piece_fn *visit, void *context);

#endif
