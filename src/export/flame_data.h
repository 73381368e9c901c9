/* A call tree as the JSON that web/flame_graph/tree.js reads, and describes as Data. */
#pragma once

#include <ringtap/profile.h>

#include "export/stream_writer.h"

/*
 * Widths are proportional to weight, like a report's shares, unless the recording has no periods.
 */
static inline uint64_t flame_weight(const struct ringtap_node *root, struct ringtap_cost cost)
{
	return root->total.weight ? cost.weight : cost.samples;
}

/* What the script needs to know besides the tree. */
struct flame_style {
	size_t header;			       /* the header's height in pixels */
	bool shows_samples;		       /* a frame's cost includes its number of samples */
	const struct ringtap_measure *measure; /* the measure of a frame's weight; NULL hides it */
};

/* Appends a node's cost before and after, and its change. The text needs no escaping. */
void flame_describe_change(struct buffer *text, const struct ringtap_diff *diff,
			   const struct flame_style *style, const struct ringtap_node *node);

/* Writes the JSON, escaped as the content of an XML element. Returns false if memory ran out. */
MUST_CHECK bool flame_data_write(const struct ringtap_node *root, const struct ringtap_diff *diff,
				 const struct flame_style *style, struct stream_writer *writer);
