/*
 * Call graphs: what each function costs, and each call from one function to another. Profiles can
 * be added one after another while the earlier ones fade, which is how a live view keeps up.
 */
#ifndef RINGTAP_GRAPH_H
#define RINGTAP_GRAPH_H

#include <ringtap/profile.h>

struct ringtap_graph;

/* A function, or with a caller the calls from that to it. A sample counts once in each. */
struct ringtap_call {
	const struct ringtap_frame *function;
	const struct ringtap_frame *caller; /* NULL for the function itself; "[cut]" if unknown */
	double self;			    /* weights */
	double total;
	double samples; /* of the total */
	double self_samples;
};

RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_graph_new(struct ringtap_graph **graph);
RINGTAP_API void ringtap_graph_free(struct ringtap_graph *graph);

/* Adds one event's samples. The graph copies their frames, and keeps those until it is freed. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_graph_add(struct ringtap_graph *graph, struct ringtap_profile *profile, uint32_t event);
/* Multiplies every cost by `factor`, and forgets what is left with under a tenth of a sample. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_graph_fade(struct ringtap_graph *graph,
								   double factor);

/* In no order, and valid until the graph changes. NULL past the last. */
RINGTAP_API const struct ringtap_call *ringtap_graph_call(const struct ringtap_graph *graph,
							  size_t index);
RINGTAP_API size_t ringtap_graph_size(const struct ringtap_graph *graph);
/* The weight of all its samples. */
RINGTAP_API double ringtap_graph_weight(const struct ringtap_graph *graph);

/* Orders functions by name, also those of different graphs. NULL is first, and 0 means the same. */
RINGTAP_API int ringtap_graph_compare(const struct ringtap_frame *a, const struct ringtap_frame *b);

/* Call this before adding profiles, for all that follows. Otherwise that finds no samples. */
RINGTAP_API void ringtap_graph_keep_stacks(struct ringtap_graph *graph);

/* As ringtap_tree_new(), with faded costs rounded. The graph outlives the tree, and may change. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_graph_tree(const struct ringtap_graph *graph, enum ringtap_tree_order order,
		   struct ringtap_tree **tree);

/* A thread under one of its names. The name lasts as long as the graph. */
struct ringtap_graph_thread {
	const char *comm;
	int32_t pid;
	int32_t tid;
	double weight;
	double samples;
};

/* By falling weight, and valid until the graph changes or the next call. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_graph_threads(struct ringtap_graph *graph, const struct ringtap_graph_thread **threads,
		      size_t *count);

/* A choice of samples, which must pass all that is given. */
struct ringtap_zoom {
	size_t size;
	const struct ringtap_frame *function; /* stacks through it; it may be another graph's */
	const char *path;		      /* samples taken in this binary */
	const char *comm;		      /* threads of this name */
	int32_t tid;
	bool has_tid;
};

/* Makes a graph of those samples. It has the frames and names of `graph`, which outlives it. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_graph_zoom(const struct ringtap_graph *graph, const struct ringtap_zoom *zoom,
		   struct ringtap_graph **part);

#endif
