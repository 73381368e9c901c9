/*
 * Chapters let a reader pass over the parts of a large file whose time it does not want. One begins
 * with a heading and ends in a digest, which is a packed copy of all its records but the samples,
 * and a tally of those. The digest brings a reader to the same state as the chapter itself.
 */
#pragma once

#include <zstd.h>

#include "format/notes.h"
#include "format/stack_end.h"

enum {
	CHAPTER_SIZE = 8 * MIB, /* before compression, and at the least */
	TALLY_EVENT_LIMIT = 4096
};

/* The body of a PRIVATE_CHAPTER. It is all zeros until the chapter has ended. */
struct chapter_heading {
	uint64_t digest; /* its offset in the file */
	uint64_t end;	 /* the offset behind the next heading */
	uint64_t first_time;
	uint64_t last_time;
};

/* Of a chapter's samples. All zeros is that of none. */
struct tally {
	uint64_t first_time;
	uint64_t last_time;
	uint64_t ends[STACK_END_COUNT];
};

static inline void tally_cover(struct tally *tally, uint64_t first_time, uint64_t last_time)
{
	tally->first_time = MIN(tally->first_time - 1, first_time - 1) + 1;
	tally->last_time = MAX(tally->last_time, last_time);
}

void chapter_add_heading(struct buffer *buffer, const struct chapter_heading *heading);
MUST_CHECK bool chapter_read_heading(struct cursor body, struct chapter_heading *heading);
/* Appends `records` as the PRIVATE_DIGEST records that hold them. */
void chapter_add_digest(struct buffer *buffer, const struct buffer *records);

/* `by_event` has the number of samples of each of `events`. */
void tally_add_note(struct buffer *buffer, const struct tally *tally, const uint64_t *by_event,
		    size_t events);
/* Gives the counts by event as a cursor. */
struct cursor tally_read_note(const struct note *note, struct tally *tally);
