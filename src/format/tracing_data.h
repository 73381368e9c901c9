/* The tracing-data feature: the tracepoint formats of the kernel that made a recording. */
#pragma once

#include "base/cursor.h"

/* The cursors point into the feature. */
struct tracepoint_description {
	const char *system;
	struct cursor format;  /* the text of the tracepoint's format file */
	struct cursor strings; /* the text of printk_formats; it may be empty */
	bool is_big_endian;
	uint8_t long_size;
};

/* Returns false if the feature lacks the tracepoint, or is damaged before it. */
MUST_CHECK bool tracing_data_find(struct cursor feature, uint64_t id,
				  struct tracepoint_description *description);
