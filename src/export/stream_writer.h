/*
 * Text on its way to a stream, gathered into large writes. A failure is remembered and later
 * additions do nothing, so one check at the end is enough. The stream stays the caller's.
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

/* Makes what follows a gzip stream. Returns false if memory ran out. */
MUST_CHECK bool stream_writer_compress(struct stream_writer *writer);
/* Writes the text once there is enough of it. */
void stream_writer_drain(struct stream_writer *writer);
/* Writes the rest, flushes the stream and releases the text. */
MUST_CHECK struct ringtap_error *stream_writer_finish(struct stream_writer *writer);

static inline void add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* In decimal, at a fraction of the cost of buffer_printf(). */
void add_number(struct buffer *buffer, uint64_t number);
