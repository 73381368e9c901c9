/*
 * The formats of a source's tracepoints, each parsed when it is first needed. All zeros is empty.
 */
#pragma once

#include "format/metadata.h"
#include "tracepoint/format.h"

struct tracepoint_catalog {
	VECTOR(struct catalog_entry {
		struct tracepoint_format *format; /* NULL if the event has none that is usable */
		bool was_tried;
	}) events;
};

/*
 * Finds the format of the event with that index, in the metadata's tracing data. `*was_new` says
 * whether this call was the first. Returns false if memory ran out.
 */
MUST_CHECK bool tracepoint_catalog_find(struct tracepoint_catalog *catalog,
					const struct metadata *metadata, uint32_t index,
					const struct perf_event_attr *attr,
					const struct tracepoint_format **format, bool *was_new);
void tracepoint_catalog_release(struct tracepoint_catalog *catalog);
