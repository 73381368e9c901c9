/*
 * How a perf map has grown. Its lines carry no times, so its size is noted while its process runs.
 * Times are by the samples' clock. All zeros is a map that has not been seen.
 */
#pragma once

#include <sys/stat.h>

#include "base/vector.h"

/* A line was written after one time and by another. */
struct map_window {
	uint64_t after;
	uint64_t by;
};

#define MAP_WINDOW_UNKNOWN ((struct map_window){ 0, UINT64_MAX })

/* The lines that end after the step before, and at or before `end`. */
struct map_step {
	uint64_t end;
	struct map_window written;
};

struct map_growth {
	VECTOR(struct map_step) steps; /* each has a greater end and a later `by` */
	uint64_t version;	       /* rises when bytes that were there may have changed */
	uint64_t looked_at;	       /* the steps cover all that the file held at this time */
	uint64_t changed_at;

	/* The file at the last change. */
	ino_t inode;
	struct timespec modified;
	unsigned char tail[64];
	bool ends_within_line;
};

bool map_growth_has_news(const struct map_growth *growth, const struct stat *status);
/*
 * Notes such news. `status` describes the open file, and was taken after `looked_at` and before
 * `now`. Returns false if memory ran out.
 */
MUST_CHECK bool map_growth_note(struct map_growth *growth, int fd, const struct stat *status,
				uint64_t now);
/* The first step that ends after `offset`, or NULL. */
const struct map_step *map_growth_step(const struct map_growth *growth, uint64_t offset);
void map_growth_release(struct map_growth *growth);
