#include "runtime/ruby/ruby_code.h"

#include "base/intern.h"

/* An object begins with flags. */
enum {
	TYPE_MASK = 0x1f,
	TYPE_STRING = 0x05,
	TYPE_ARRAY = 0x07,
	SEQUENCE_MASK = 0xf01f,
	SEQUENCE = 0x701a,
	/* Set in a string that is not embedded, and in an array that is. */
	EMBEDDING = 1 << 13
};

/* Offsets in bytes. A header is a sequence's body. */
enum {
	SEQUENCE_BODY = 16,
	BODY_LENGTH = 4,
	BODY_BYTECODE = 8,
	BODY_PATH = 64,
	BODY_LABEL = 80,
	BODY_FIRST_LINE = 88,
	BODY_SIZE = 152,
	LINES_COUNT = 16,
	LINES_INDEX = 24,
	LINE_ENTRY_SIZE = 12
};

/*
 * The index says which words of the bytecode begin a new entry of the lines. It has a count of 7
 * bits for each of the first words, 9 to a word, and then blocks with a bit for each of the rest.
 */
enum {
	COUNTED_WORDS = 54,
	COUNTS_SIZE = 48,
	BLOCK_WORDS = 512,
	BLOCK_BITS_AT = 16,
	BLOCK_SIZE = 80
};

static const struct ruby_layout *layout_in(const struct runtime_process *process)
{
	return ((const struct ruby *)process->state)->layout;
}

uint64_t ruby_code_read_header(const struct runtime_process *process, uint64_t address,
			       struct heap_header *header)
{
	uint64_t object[SEQUENCE_BODY / 8 + 1];

	if (!runtime_read(process, address, object, sizeof(object)) ||
	    (object[0] & SEQUENCE_MASK) != SEQUENCE ||
	    !runtime_read(process, object[SEQUENCE_BODY / 8], header->bytes, BODY_SIZE))
		return 0;
	return (hash_bytes(header->bytes, BODY_BYTECODE + 8) +
		hash_bytes(header->bytes + BODY_PATH, BODY_FIRST_LINE + 4 - BODY_PATH)) |
	       1;
}

static bool read_string(const struct runtime_process *process, uint64_t address,
			struct buffer *into)
{
	const uint32_t embedded = layout_in(process)->embedded_text;
	uint64_t object[4];

	if (!runtime_read(process, address, object, sizeof(object)) ||
	    (object[0] & TYPE_MASK) != TYPE_STRING)
		return false;
	if (object[0] & EMBEDDING)
		return runtime_read_text(process, object[3], object[2], into);
	/* Where the text takes the place of its length, that is among the flags. */
	return runtime_read_text(process, address + embedded,
				 embedded == 16 ? object[0] >> 14 & 31 : object[2], into);
}

/* A path is a string, or an array of it and its real path, which may be nil. */
static bool read_path(const struct runtime_process *process, uint64_t address, struct buffer *into)
{
	uint64_t object[5];

	if (!runtime_read(process, address, object, sizeof(object)) ||
	    (object[0] & TYPE_MASK) != TYPE_ARRAY)
		return read_string(process, address, into);
	return (object[0] & EMBEDDING || runtime_read(process, object[4], object + 2, 16)) &&
	       (read_string(process, object[3], into) || read_string(process, object[2], into));
}

static size_t index_size(uint32_t size)
{
	const size_t words = size / 8;

	return words > COUNTED_WORDS ? COUNTS_SIZE + (words - COUNTED_WORDS + BLOCK_WORDS - 1) /
							     BLOCK_WORDS * BLOCK_SIZE
				     : (words + 8) / 9 * 8;
}

/* `lines` holds the index, and then the entries. A single entry needs no index. */
static bool read_lines(const struct runtime_process *process, struct heap_code *code,
		       const struct heap_header *header)
{
	const int32_t at = layout_in(process)->body_lines;
	const uint32_t count = (uint32_t)heap_header_word(header, at + LINES_COUNT);
	const size_t before = index_size(code->size), size = (size_t)count * LINE_ENTRY_SIZE;

	if (!count || count > code->size / 8)
		return false;
	buffer_add_zeros(&code->lines, before + size);
	return shortage_check(process->shortage, !code->lines.failed) &&
	       (count == 1 || runtime_read(process, heap_header_word(header, at + LINES_INDEX),
					   code->lines.bytes, before)) &&
	       runtime_read(process, heap_header_word(header, at), code->lines.bytes + before,
			    size);
}

bool ruby_code_fill(const struct runtime_process *process, struct heap_code *code,
		    const struct heap_header *header)
{
	const struct ruby_layout *layout = layout_in(process);
	const uint32_t length = (uint32_t)heap_header_word(header, BODY_LENGTH);

	code->bytecode = heap_header_word(header, BODY_BYTECODE);
	code->size = 8 * length;
	code->frame_size = layout->frame_size;
	/* Before 3.2 it is a tagged integer. */
	code->first_line =
		(uint32_t)heap_header_word(header, BODY_FIRST_LINE) >> (layout->version < 302);
	return length <= HEAP_BYTECODE_LIMIT / 8 && read_lines(process, code, header) &&
	       read_string(process, heap_header_word(header, BODY_LABEL), &code->name) &&
	       read_path(process, heap_header_word(header, BODY_PATH), &code->file);
}

/* How many entries begin at or before a word. */
static uint64_t rank_of(const unsigned char *index, uint32_t word)
{
	if (word < COUNTED_WORDS)
		return load_u64(index + (size_t)word / 9 * 8) >> word % 9 * 7 & 0x7f;
	const size_t bit = (word - COUNTED_WORDS) % BLOCK_WORDS;
	const unsigned char *block =
		index + COUNTS_SIZE + (size_t)(word - COUNTED_WORDS) / BLOCK_WORDS * BLOCK_SIZE;
	uint64_t rank = load_u32(block);

	for (size_t i = 0; i <= bit / 64; i++)
		rank += (unsigned)__builtin_popcountll(load_u64(block + BLOCK_BITS_AT + 8 * i)
						       << (i < bit / 64 ? 0 : 63 - bit % 64));
	return rank;
}

uint32_t ruby_code_line_at(const struct runtime_process *process, const struct heap_code *code,
			   uint32_t offset)
{
	const uint64_t entry = MAX(rank_of(code->lines.bytes, offset / 8), 1) - 1;
	const uint64_t at = index_size(code->size) + entry * LINE_ENTRY_SIZE;

	(void)process;
	return at < code->lines.size ? load_u32(code->lines.bytes + at) : 0;
}

/* A frame that has ended stays as it was until its place is needed. */
void ruby_code_search(struct heap_codes *codes, uint64_t instruction, uint64_t frame)
{
	(void)instruction;
	heap_code_at(codes, runtime_read_word(codes->process, frame + RUBY_FRAME_CODE));
}
