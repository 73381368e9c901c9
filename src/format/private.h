/*
 * What ringtap adds to perf.data, where other readers do not look. docs/file-format.md is the
 * specification. A reader skips kinds that it does not know, and fields that it does not know at
 * the end of a body; PRIVATE_VERSION rises only for a change that those rules do not cover.
 */
#pragma once

#include "format/metadata.h"

enum {
	PRIVATE_VERSION = 1
};

#define PRIVATE_MAGIC "ringtap" /* 8 bytes with its NUL */

/* The kind of a RECORD_PRIVATE is its header.misc. perf's old use of the type left that zero. */
enum private_kind {
	/* The first record: the magic, and a struct private_identity. */
	PRIVATE_IDENTITY = 0x5200,
	/* A struct losses. Each replaces the one before. */
	PRIVATE_LOSSES,
	/* The place where the data ended once: a word of zeros, and then the feature table. */
	PRIVATE_CHECKPOINT,
	/* The recorder ended the recording itself. */
	PRIVATE_FINISHED,
	/* Zeros, which bring the next record to the start of a page. */
	PRIVATE_PADDING,

	/* Notes: see struct note. */
	PRIVATE_SPAN,
	PRIVATE_BLOCKED,
	PRIVATE_UNFOLLOWED,
	PRIVATE_WOKEN,
	PRIVATE_MANAGED,
	PRIVATE_TALLY,

	/* See chapter.h. */
	PRIVATE_CHAPTER,
	PRIVATE_DIGEST,
};

struct private_identity {
	uint64_t version;
	uint64_t features[FEATURE_COUNT / 64]; /* those in the table of every checkpoint */
};

enum {
	PRIVATE_IDENTITY_SIZE = sizeof(PRIVATE_MAGIC) + sizeof(struct private_identity),
	/* Of a checkpoint's record without its table. It is also that of an entry in the table. */
	CHECKPOINT_SIZE = 16,
};

/* Counts since the file began. */
struct losses {
	uint64_t lost;
	uint64_t dropped;
	uint64_t lost_sideband;
	uint64_t throttled;
	uint64_t lost_is_exact;
	/* Older files lack the rest. */
	uint64_t rings_had_room;
	uint64_t unsampled;
	uint64_t clock_time;
};

void private_add_identity(struct buffer *buffer, const struct metadata *metadata);
void private_add_losses(struct buffer *buffer, const struct losses *losses);
/* Fills `size` bytes, a multiple of 8 that may be 0, with one record. */
void private_put_padding(unsigned char *to, size_t size);
/* These take a record's body. */
MUST_CHECK bool private_read_identity(struct cursor body, struct private_identity *identity);
MUST_CHECK bool private_read_losses(struct cursor body, struct losses *losses);

/* A finished file ends in a footer: a zstd frame of names, and then this. */
struct private_footer {
	uint64_t frame_size;
	uint64_t version;
	char magic[8];
};
