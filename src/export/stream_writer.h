/*
 * A buffered writer to a stdio stream, with optional gzip. A failure is remembered and later
 * additions do nothing, so one check at the end is enough. The caller owns the stream.
 */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

struct stream_writer {
	FILE *stream;
	struct buffer text; /* add to this, and call stream_writer_drain() now and then */
	int failure;	    /* the errno of the first write that failed */
	struct z_stream_s *gzip;
};

/* Compresses all later output with gzip. Returns false if memory ran out. */
MUST_CHECK bool stream_writer_compress(struct stream_writer *writer);
/* Writes the buffered text if there is enough for a large write. */
void stream_writer_drain(struct stream_writer *writer);
/* Writes the rest, flushes the stream and releases the text. */
MUST_CHECK struct ringtap_error *stream_writer_finish(struct stream_writer *writer);

static inline void add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* Appends a decimal number, much faster than buffer_printf(). */
void add_number(struct buffer *buffer, uint64_t number);
