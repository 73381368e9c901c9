/* Reads the footer that stored.h makes. */
#pragma once

#include "symbol/locations.h"
#include "symbol/stored_frames.h"
#include "symbol/table.h"

/* Gets one binary's sorted table, and takes it over. Returns false if memory ran out. */
typedef bool stored_names_fn(void *context, struct binary *binary, struct symbol_table *table);

/* The names of JIT code go to `locations`, and all others to `give`. The rest starts as zeros. */
struct stored_names {
	struct locations *locations;
	struct stored_frames *frames;
	stored_names_fn *give;
	void *context;
	struct buffer *fileless; /* if set, the entries of all but files go here undecoded */

	uint64_t function_count;
	const char *flaw; /* if some were not read: "damaged" or "past a limit" */
	uint64_t offset;  /* of the footer, as far as that is known */
	bool is_present;
};

/* Reads a file's footer, if it has one. Returns false if memory ran out. */
MUST_CHECK bool stored_names_read(int fd, uint64_t file_size, struct stored_names *names);
