/* The records of a jitdump, in order. The file may grow between one walk and the next. */
#pragma once

#include "base/cursor.h"

enum jitdump_record_type {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	JITDUMP_DEBUG_INFO = 2,
	JITDUMP_CLOSE = 3,
	JITDUMP_UNWINDING_INFO = 4
};

enum {
	JITDUMP_RECORD_HEADER_SIZE = 16,
	JITDUMP_PREFIX_SIZE = 16 * 1024
};

/* How far a file has been read. All zeros is its start. */
struct jitdump_file {
	uint64_t offset;
	bool swapped;
	bool is_from_v8;
	bool has_other_clock; /* its times are not CLOCK_MONOTONIC's */
};

struct jitdump_record {
	uint32_t type;
	uint32_t size;	 /* with its header */
	uint64_t offset; /* of its header, in the file */
	uint64_t time;
	/* What follows the header, up to JITDUMP_PREFIX_SIZE. It lasts until the visit returns. */
	struct cursor body;
};

/* Returns false if memory ran out. */
typedef bool jitdump_visit_fn(void *context, const struct jitdump_record *record);

/* Visits the whole records that are new since the last walk. Returns false if memory ran out. */
MUST_CHECK bool jitdump_file_walk(struct jitdump_file *file, int fd, jitdump_visit_fn *visit,
				  void *context);
