/* The lines of a dump: an offset, a name and a value. There are many, so none uses printf(). */
#include "base/text.h"
#include "recording/dump/dump.h"

#define NO_INDEX UINT64_MAX

enum {
	VALUE_COLUMN = 32,
	BYTES_PER_LINE = 32,
};

static const char digits[] = "0123456789abcdef";

struct line {
	char text[192];
	size_t length;
};

static void add(struct line *line, const char *text, size_t length)
{
	memcpy(line->text + line->length, text, length);
	line->length += length;
}

static inline void add_number(struct line *line, uint64_t number, unsigned base)
{
	char text[20];
	size_t first = sizeof(text);

	do
		text[--first] = digits[number % base];
	while (number /= base);
	add(line, text + first, sizeof(text) - first);
}

static void pad(struct line *line, size_t column)
{
	do
		add(line, " ", 1);
	while (line->length < column);
}

static void add_hex_bytes(struct line *line, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; bytes && i < size; i++)
		add(line, (char[]){ digits[bytes[i] >> 4], digits[bytes[i] & 15] }, 2);
}

static void begin(struct line *line, const struct dump *dump, const char *name, size_t length,
		  uint64_t index)
{
	line->length = 0;
	add(line, "  +0x", 5);
	add_number(line, (uint64_t)(dump->bytes.at - dump->start), 16);
	pad(line, 10);
	add(line, name, length);
	if (index != NO_INDEX) {
		add(line, "[", 1);
		add_number(line, index, 10);
		add(line, "]", 1);
	}
	pad(line, VALUE_COLUMN);
}

static void write_text(FILE *stream, const char *text, size_t size)
{
	for (size_t at = 0, length; at < size && text[at]; at += length) {
		char character[5] = { 0 };

		memcpy(character, text + at, MIN(size - at, sizeof(character) - 1));
		if ((length = text_printable_length(character))) {
			fwrite(character, 1, length, stream);
		} else {
			fprintf(stream, "\\x%02x", (unsigned char)*character);
			length = 1;
		}
	}
}

void dump_text(FILE *stream, const char *text)
{
	write_text(stream, text, strlen(text));
}

static struct cursor read_text(struct cursor *bytes, char kind)
{
	if (kind == 't')
		return cursor_slice(bytes, cursor_u32(bytes));
	size_t length = strnlen((const char *)bytes->at, cursor_left(bytes));

	return cursor_slice(bytes, MIN(align_up(length + 1, 8), cursor_left(bytes)));
}

static uint64_t read_number(struct cursor *bytes, char kind)
{
	if (kind == 'u' || kind == 'x')
		return cursor_u64(bytes);
	if (kind == 'h')
		return cursor_u16(bytes);
	return kind == 'b' ? cursor_u8(bytes) : cursor_u32(bytes);
}

static void add_value(struct line *line, char kind, uint64_t value)
{
	if (kind == 'x' || kind == 'y') {
		add(line, "0x", 2);
		add_number(line, value, 16);
	} else if (kind == 'i' && value > INT32_MAX) {
		add(line, "-", 1);
		add_number(line, (uint32_t)-value, 10);
	} else {
		add_number(line, value, 10);
	}
}

static uint64_t dump_field(struct dump *dump, const char *name, size_t length, uint64_t index)
{
	const char kind = name[length + 1];
	struct cursor text = cursor_over(NULL, 0);
	uint64_t value = 0;
	struct line line;

	begin(&line, dump, name, length, index);
	if (kind == 's' || kind == 't')
		text = read_text(&dump->bytes, kind);
	else if (kind == 'B')
		add_hex_bytes(&line, cursor_bytes(&dump->bytes, BUILD_ID_MAX), BUILD_ID_MAX);
	else
		add_value(&line, kind, value = read_number(&dump->bytes, kind));
	if (!length || dump->bytes.failed)
		return value;
	fwrite(line.text, 1, line.length, dump->stream);
	write_text(dump->stream, (const char *)text.at, cursor_left(&text));
	putc('\n', dump->stream);
	return value;
}

static uint64_t dump_layout(struct dump *dump, const char *layout, uint64_t index)
{
	uint64_t value = 0;

	while (*layout) {
		size_t length = strcspn(layout, ":");

		if (!cursor_left(&dump->bytes))
			return 0;
		value = dump_field(dump, layout, length, index);
		layout += length + 2;
		layout += *layout == ' ';
	}
	return value;
}

uint64_t dump_fields(struct dump *dump, const char *layout)
{
	return dump_layout(dump, layout, NO_INDEX);
}

void dump_array(struct dump *dump, uint64_t count, const char *layout)
{
	for (uint64_t i = 0; i < count && cursor_left(&dump->bytes); i++)
		dump_layout(dump, layout, i);
}

void dump_bytes(struct dump *dump, const char *name, uint64_t size)
{
	for (size = MIN(size, cursor_left(&dump->bytes)); size; name = "") {
		size_t piece = MIN(size, BYTES_PER_LINE);
		struct line line;

		begin(&line, dump, name, strlen(name), NO_INDEX);
		add_hex_bytes(&line, cursor_bytes(&dump->bytes, piece), piece);
		add(&line, "\n", 1);
		fwrite(line.text, 1, line.length, dump->stream);
		size -= piece;
	}
}

void dump_rest(struct dump *dump)
{
	const unsigned char *at = dump->bytes.at;

	while (at < dump->bytes.end && !*at)
		at++;
	if (at < dump->bytes.end)
		dump_bytes(dump, "bytes", UINT64_MAX);
	if (dump->bytes.failed)
		fputs("  it ends within a field\n", dump->stream);
}

void dump_bit_names(FILE *stream, uint64_t bits, const char *names)
{
	for (unsigned bit = 0; bit < 64; bit++) {
		int length = (int)strcspn(names, " ");

		if (bits >> bit & 1 && length)
			fprintf(stream, " %.*s", length, names);
		else if (bits >> bit & 1)
			fprintf(stream, " bit%u", bit);
		names += length + (names[length] == ' ');
	}
}
