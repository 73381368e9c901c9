/* The formats of tracepoints, each parsed when its first sample is printed. */
#pragma once

#include <ringtap/sample.h>

#include "base/error.h"
#include "format/metadata.h"
#include "tracepoint/format.h"

struct catalog_entry {
	struct tracepoint_format format;
	bool was_tried;
	bool is_known;
};

/* Its session or recording sets the fields up to `owner`, and leaves the rest zero. */
struct tracepoint_catalog {
	const struct metadata *metadata; /* holds the tracing data */
	const struct log *log;
	const char *source_name;
	const struct ringtap_event *(*find_event)(void *owner, uint32_t index);
	void *owner;

	VECTOR(struct catalog_entry) events;
	struct buffer text; /* of the last sample */
};

void tracepoint_catalog_release(struct tracepoint_catalog *catalog);
