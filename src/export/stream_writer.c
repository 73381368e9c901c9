#include "export/stream_writer.h"

#include <zlib.h>

enum {
	GZIP_LEVEL = 4,
	GZIP_WINDOW = 16 + MAX_WBITS, /* the 16 asks for gzip's header */
	GZIP_MEMORY = 8
};

bool stream_writer_compress(struct stream_writer *writer)
{
	AUTO_FREE z_stream *gzip = calloc(1, sizeof(*gzip));

	if (!gzip || deflateInit2(gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
				  Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	writer->gzip = take(gzip);
	return true;
}

static void write_bytes(struct stream_writer *writer, const void *bytes, size_t size)
{
	errno = 0;
	if (size && !writer->failure && fwrite(bytes, 1, size, writer->stream) != size)
		writer->failure = errno ? errno : EIO;
}

static void write_compressed(struct stream_writer *writer, bool is_last)
{
	z_stream *gzip = writer->gzip;
	unsigned char piece[16 * KIB];

	gzip->next_in = writer->text.bytes;
	gzip->avail_in = (uInt)writer->text.size;
	do {
		gzip->next_out = piece;
		gzip->avail_out = sizeof(piece);
		deflate(gzip, is_last ? Z_FINISH : Z_NO_FLUSH);
		write_bytes(writer, piece, sizeof(piece) - gzip->avail_out);
	} while (!gzip->avail_out);
}

static void write_text(struct stream_writer *writer, bool is_last)
{
	struct buffer *text = &writer->text;

	if (!text->failed && writer->gzip)
		write_compressed(writer, is_last);
	else if (!text->failed)
		write_bytes(writer, text->bytes, text->size);
	text->size = 0;
}

void stream_writer_drain(struct stream_writer *writer)
{
	if (writer->text.size >= 128 * KIB)
		write_text(writer, false);
}

struct ringtap_error *stream_writer_finish(struct stream_writer *writer)
{
	bool out_of_memory = writer->text.failed;

	write_text(writer, true);
	if (writer->gzip)
		deflateEnd(writer->gzip);
	free(take(writer->gzip));
	buffer_release(&writer->text);
	if (fflush(writer->stream) != 0 && !writer->failure)
		writer->failure = errno ? errno : EIO;
	if (writer->failure)
		return error_system(writer->failure, "cannot write the export");
	return out_of_memory ? error_no_memory() : NULL;
}

void add_number(struct buffer *buffer, uint64_t number)
{
	char digits[20];
	size_t start = sizeof(digits);

	do {
		digits[--start] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	buffer_add(buffer, digits + start, sizeof(digits) - start);
}
