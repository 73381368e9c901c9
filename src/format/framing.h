/*
 * What goes around the records of a perf.data file. This only makes bytes: the caller writes them.
 *
 *     header, ids, attrs, features | records | feature table | late features
 *
 * Readers look for the feature table right behind the records, and perf reads neither tracepoints
 * nor compressed records without it. So that a file is sound whenever its writer is killed, the
 * table is written again at each checkpoint, and the one before is turned into a skipped record.
 */
#pragma once

#include "format/metadata.h"

struct framing {
	struct file_header header;
	struct file_section sections[FEATURE_COUNT];
};

/* Appends everything that precedes the records. */
void framing_begin(struct framing *framing, const struct metadata *metadata, struct buffer *bytes);
/* The same in the pipe layout, which has neither checkpoints nor an end. */
void framing_begin_pipe(const struct metadata *metadata, struct buffer *bytes);

/*
 * Appends a checkpoint: a record and the feature table. It takes effect when the header from
 * framing_header() is written.
 */
void framing_add_checkpoint(const struct framing *framing, struct buffer *bytes);
/* The header for a file whose records end at `end`. */
struct file_header framing_header(const struct framing *framing, uint64_t end);
/*
 * Turns a header whose records end in a checkpoint into one whose records end before it. While that
 * header is on disk, the checkpoint's record can grow over its table without affecting readers.
 */
struct file_header framing_interim_header(struct file_header header);

/*
 * Appends the last record, whose file offset is `offset`, then the feature table, and the
 * additional features in `metadata`.
 */
void framing_end(struct framing *framing, const struct metadata *metadata, uint64_t offset,
		 struct buffer *bytes);
