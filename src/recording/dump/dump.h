/*
 * The parts of a dump. Most of what a file holds is described by a layout: words such as
 * "pid:i start:x name:s", each a field's name and one of these kinds.
 *
 *     u, x   64 bits, in decimal or in hex      w, i, y   32 bits: unsigned, signed or in hex
 *     h, b   16 and 8 bits                      s         text up to a NUL, padded to 8 bytes
 *     t      text after its length              B         the 20 bytes of a build id
 *
 * A field without a name is stepped over. A layout ends where its bytes do.
 */
#pragma once

#include <stdio.h>

#include "recording/file/file.h"

/* A stretch of the file that is being shown. Offsets count from `start`. */
struct dump {
	FILE *stream;
	const unsigned char *start;
	struct cursor bytes;
};

static inline struct dump dump_over(FILE *stream, struct cursor bytes)
{
	return (struct dump){ stream, bytes.at, bytes };
}

/* fields.c. This gives the value of the last number, or 0 if the bytes have run out. */
uint64_t dump_fields(struct dump *dump, const char *layout);
/* The layout `count` times, with an index after each name. */
void dump_array(struct dump *dump, uint64_t count, const char *layout);
void dump_bytes(struct dump *dump, const char *name, uint64_t size);
/* Shows in hex whatever is left, unless it is only padding. */
void dump_rest(struct dump *dump);
/* Adds the name of each bit that is set. `names` has one word for each bit, from the lowest. */
void dump_bit_names(FILE *stream, uint64_t bits, const char *names);
void dump_text(FILE *stream, const char *text);

/* metadata.c */
void dump_attr(FILE *stream, const struct perf_event_attr *attr);
const char *dump_feature_name(uint64_t feature);
void dump_feature(struct dump *dump, uint64_t feature);

/* records.c */
void dump_record(FILE *stream, const struct perf_file *file, const struct file_record *record);

/* sample.c */
void dump_sample(struct dump *dump, const struct layout *layout);
void dump_counts(struct dump *dump, uint64_t read_format);
void dump_trailer(struct dump *dump, uint64_t sample_type);
