#include "runtime/python/python_text.h"

enum {
	TEXT_LIMIT = 1024, /* in characters */
	BYTES_LIMIT = 1 << 20,
	HEADER_LIMIT = 128,
	/* Python keeps a byte of a file's name that is no UTF-8 as this plus the byte. */
	ESCAPED_BYTES = 0xdc00
};

static void add_character(struct buffer *into, uint32_t character)
{
	const bool is_byte = character < 0x80 || (character & ~0x7fU) == ESCAPED_BYTES + 0x80;
	const unsigned more = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
	unsigned char bytes[4] = { (unsigned char)((more ? 0xff80U >> more : 0) |
						   character >> 6 * more) };

	for (unsigned i = 1; i <= more; i++)
		bytes[i] = 0x80 | (character >> 6 * (more - i) & 0x3f);
	buffer_add(into, bytes, more + 1);
}

bool python_read_text(const struct runtime_process *process, const struct python_layout *layout,
		      uint64_t object, struct buffer *into)
{
	unsigned char header[HEADER_LIMIT], characters[4 * TEXT_LIMIT];

	if (MAX(layout->text_length, layout->text_state) + 8 >
		    MIN(layout->ascii_data, HEADER_LIMIT) ||
	    !runtime_read(process, object, header, (size_t)MIN(layout->ascii_data, HEADER_LIMIT)))
		return false;
	/* After the bits that say how it is interned come its width, and two flags. */
	const uint32_t state = load_u32(header + layout->text_state) >>
			       (layout->is_free_threaded && layout->version >= 14 ? 8 : 2);
	const size_t width = state & 7,
		     length = MIN(load_u64(header + layout->text_length), TEXT_LIMIT);
	const bool is_compact = state & 8, is_ascii = state & 16;

	if (!is_compact || (width != 1 && width != 2 && width != 4) ||
	    !runtime_read(process,
			  python_member(object, layout->ascii_data +
							(is_ascii ? 0 : layout->wide_from_ascii)),
			  characters, width * length))
		return false;
	into->size = 0;
	for (size_t i = 0; i < length; i++) {
		uint32_t character = 0;

		memcpy(&character, characters + width * i, width);
		if (!character || character > (is_ascii ? 0x7f : 0x10ffff))
			return false;
		add_character(into, character);
	}
	buffer_add_zeros(into, 1);
	return shortage_check(process->shortage, !into->failed);
}

bool python_read_bytes(const struct runtime_process *process, const struct python_layout *layout,
		       uint64_t object, struct buffer *into)
{
	const uint64_t size =
		runtime_read_word(process, python_member(object, layout->object_size));

	into->size = 0;
	return !size || (size <= BYTES_LIMIT &&
			 shortage_check(process->shortage, buffer_extend(into, size)) &&
			 runtime_read(process, python_member(object, layout->bytes_data),
				      into->bytes, size));
}
