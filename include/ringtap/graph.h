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
	double samples;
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

#endif
