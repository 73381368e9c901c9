/* The sink that packs one reader's records into blocks for the writer. */
#pragma once

#include "base/buffer.h"
#include "capture/sink.h"
#include "format/overflow.h"
#include "recorder/queue.h"

struct file_sink {
	struct queue *queue;
	const struct tap *tap;
	uint32_t number; /* among the recorder's */
	int node;
	bool is_patient; /* wait for room, rather than shed */
	bool has_shed_sideband;
	struct block *block;
	uint64_t taken; /* bytes, ever */
	bool keeps_digest;
	struct buffer digest; /* the chapter's records that are not samples */
	struct overflow_series series[OVERFLOW_SERIES_PER_WRITER];
};

extern const struct sink_operations file_sink_operations;

/* Room for `size` bytes, at most BLOCK_SIZE, which the caller fills. NULL if there is none. */
unsigned char *file_sink_reserve(struct file_sink *sink, size_t size, enum need need);
/* Adds whole records that are not samples. Returns false if there is no room. */
MUST_CHECK bool file_sink_add(struct file_sink *sink, const void *records, size_t size,
			      enum need need);
/* Hands the block that is being filled to the writer. */
void file_sink_flush(struct file_sink *sink);
/* Frees what it remembers of the file so far, for the end of each file and chapter. */
void file_sink_forget(struct file_sink *sink);
