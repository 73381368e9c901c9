#include "runtime/python/python_code.h"

#include "base/intern.h"
#include "runtime/python/python_lines.h"
#include "runtime/python/python_text.h"

#define LONGEST_TRUST (100 * MILLISECOND)

enum {
	HEADER_LIMIT = 512,
	BYTECODE_LIMIT = 1 << 24,
	CODE_LIMIT = 1 << 16,
	BARREN_LIMIT = 1 << 12,
	/* In pages: how far before an instruction its object's header is looked for. */
	SEARCH_LIMIT = 16,
	PAGE = 4096,
	/* The flags of generators, coroutines and asynchronous generators. */
	RESUMABLE = 0x20 | 0x80 | 0x200,
	THREAD_LIMIT = 1 << 16
};

struct header {
	const struct python_layout *layout;
	unsigned char bytes[HEADER_LIMIT];
};

static uint64_t word_in(const struct header *header, int32_t offset)
{
	return offset >= 0 && offset <= HEADER_LIMIT - 8 ? load_u64(header->bytes + offset) : 0;
}

static uint32_t number_in(const struct header *header, int32_t from_first_line)
{
	return (uint32_t)word_in(header, header->layout->code_first_line + from_first_line);
}

/* Returns a hash of what a code object never changes, or 0 if it is none. */
static uint64_t read_header(const struct python_codes *codes, uint64_t address,
			    struct header *header)
{
	const struct python_layout *layout = codes->layout;
	const int32_t size =
		MAX(layout->code_bytecode, MAX(layout->code_lines, layout->code_name)) + 8;

	*header = (struct header){ .layout = layout };
	if (address % 8 ||
	    !runtime_read(codes->process, address, header->bytes,
			  (size_t)MIN(size, HEADER_LIMIT)) ||
	    word_in(header, layout->object_type) != codes->type)
		return 0;
	const uint64_t facts[] = { word_in(header, layout->code_name),
				   word_in(header, layout->code_file),
				   word_in(header, layout->code_lines), number_in(header, 0),
				   word_in(header, layout->object_size) };

	return hash_bytes(facts, sizeof(facts)) | 1;
}

/* The first range that ends above an address. */
static size_t range_after(const struct python_codes *codes, uint64_t address)
{
	size_t low = 0, high = codes->ranges.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (codes->ranges.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* It takes the place of whatever it overlaps. */
static bool add_range(struct python_codes *codes, struct python_range range)
{
	size_t first = range_after(codes, range.start), last = first;

	if (range.end <= range.start)
		return false;
	if (!shortage_check(codes->process->shortage,
			    vector_reserve(&codes->ranges, codes->ranges.count + 1)))
		return false;
	struct python_range *ranges = codes->ranges.items;

	while (last < codes->ranges.count && ranges[last].start < range.end)
		last++;
	memmove(ranges + first + 1, ranges + last, (codes->ranges.count - last) * sizeof(range));
	ranges[first] = range;
	codes->ranges.count += 1 - (last - first);
	return true;
}

static bool fill(struct python_codes *codes, struct python_code *code, const struct header *header)
{
	const struct runtime_process *process = codes->process;
	const struct python_layout *layout = codes->layout;
	const uint64_t held = word_in(header, layout->code_bytecode);
	const bool is_inline = python_inlines_calls(layout);
	const uint64_t size =
		is_inline ? 2 * word_in(header, layout->object_size)
			  : runtime_read_word(process, python_member(held, layout->object_size));

	code->serial = ++codes->serials;
	code->found_at = process->now;
	code->bytecode = is_inline ? python_member(code->address, layout->code_bytecode)
				   : python_member(held, layout->bytes_data);
	code->size = (uint32_t)size;
	code->first_line = number_in(header, 0);
	code->frame_size =
		number_in(header, layout->flags_from_first_line) & RESUMABLE
			? 0
			: (uint32_t)layout->frame_locals +
				  8 * (number_in(header, layout->locals_from_first_line) +
				       number_in(header, layout->stack_from_first_line));
	map_release(&code->frames);
	if (size > BYTECODE_LIMIT ||
	    !python_read_text(process, layout, word_in(header, layout->code_name), &code->name) ||
	    !python_read_text(process, layout, word_in(header, layout->code_file), &code->file) ||
	    !python_read_bytes(process, layout, word_in(header, layout->code_lines), &code->lines))
		return false;
	/* From 3.13 on, such a frame stands between a class's call and its __init__. */
	code->is_hidden = strcmp((const char *)code->file.bytes, "__init__") == 0;
	/* The next instruction may be the one past the last. */
	return add_range(codes, (struct python_range){ code->bytecode, code->bytecode + size + 1,
						       code->address, true }) &&
	       (is_inline ||
		add_range(codes, (struct python_range){ code->address, code->address + 1,
							code->address, false }));
}

static struct python_code *add_code(struct python_codes *codes, uint64_t address)
{
	AUTO_FREE struct python_code *code = calloc(1, sizeof(*code));

	if (!shortage_check(codes->process->shortage,
			    code && map_set_pointer(&codes->all, address, code)))
		return NULL;
	code->address = address;
	return take(code);
}

struct python_code *python_code_at(struct python_codes *codes, uint64_t address)
{
	struct python_code *code = map_pointer(&codes->all, address);
	const uint64_t now = codes->process->now;
	struct header header;

	if (code && code->fingerprint &&
	    now - code->checked_at <= MIN((code->checked_at - code->found_at) / 4, LONGEST_TRUST))
		return code;
	const uint64_t fingerprint = read_header(codes, address, &header);

	/* One that is gone may have been there until just now. */
	if (!fingerprint)
		return code && code->fingerprint && code->checked_at + LONGEST_TRUST > now ? code
											   : NULL;
	if (!code && !(code = add_code(codes, address)))
		return NULL;
	code->checked_at = now;
	if (code->fingerprint != fingerprint)
		code->fingerprint = fill(codes, code, &header) ? fingerprint : 0;
	return code->fingerprint ? code : NULL;
}

/* The nearest header below an instruction. Bytecode seldom looks like the type's address. */
static uint64_t find_header(const struct python_codes *codes, uint64_t word)
{
	uint64_t words[PAGE / 8], page = word & -(uint64_t)PAGE;

	for (int left = SEARCH_LIMIT; left-- && runtime_read(codes->process, page, words, PAGE);
	     page -= PAGE)
		for (size_t i = MIN((word - page) / 8, COUNT_OF(words)); i-- > 0;)
			if (words[i] == codes->type)
				return page + 8 * i - (uint64_t)codes->layout->object_type;
	return 0;
}

static struct python_code *known_around(struct python_codes *codes, uint64_t word, uint32_t *offset)
{
	const size_t index = range_after(codes, word);

	/* A word at the very end may be the address of the next object. */
	if (index == codes->ranges.count || codes->ranges.items[index].start > word ||
	    (codes->ranges.items[index].is_bytecode && word + 1 == codes->ranges.items[index].end &&
	     word % 16 == 0))
		return NULL;
	const struct python_range range = codes->ranges.items[index];
	struct python_code *code = python_code_at(codes, range.code);

	*offset = range.is_bytecode && word > range.start ? (uint32_t)(word - range.start - 1)
							  : PYTHON_NO_OFFSET;
	return code && (!range.is_bytecode || range.end - range.start - 1 == code->size) ? code
											 : NULL;
}

struct python_code *python_code_around(struct python_codes *codes, uint64_t word, bool may_search,
				       uint32_t *offset)
{
	struct python_code *code =
		word % 2 || word < PAGE ? NULL : known_around(codes, word, offset);

	if (code || !may_search || word % 2 || word < PAGE || map_number(&codes->barren, word))
		return code;
	if (python_code_at(codes,
			   python_inlines_calls(codes->layout) ? find_header(codes, word) : word) &&
	    (code = known_around(codes, word, offset)))
		return code;
	if (codes->barren.count == BARREN_LIMIT)
		map_release(&codes->barren);
	shortage_check(codes->process->shortage, map_set_number(&codes->barren, word, 1));
	return NULL;
}

/* The copies are a count, and then their addresses. */
uint64_t python_code_copy(struct python_codes *codes, const struct python_code *code,
			  uint32_t index)
{
	const uint64_t copies = runtime_read_word(
		codes->process, python_member(code->address, codes->layout->code_copies));
	const uint64_t copy =
		index < THREAD_LIMIT
			? runtime_read_word(codes->process, copies + 8 + 8 * (uint64_t)index)
			: 0;

	return copy && add_range(codes, (struct python_range){ copy, copy + code->size + 1,
							       code->address, true })
		       ? copy
		       : 0;
}

uint64_t python_code_frame(const struct python_codes *codes, struct python_code *code,
			   uint32_t offset)
{
	uint64_t address = map_number(&code->frames, offset);

	if (address)
		return address;
	const uint32_t line =
		offset < code->size
			? python_line_at(codes->layout->version,
					 cursor_over(code->lines.bytes, code->lines.size),
					 code->first_line, offset)
			: 0;

	address = runtime_frame(codes->process,
				(struct managed_frame){ .name = (const char *)code->name.bytes,
							.file = (const char *)code->file.bytes,
							.first_line = code->first_line,
							.line = line });
	if (address)
		shortage_check(codes->process->shortage,
			       map_set_number(&code->frames, offset, address));
	return address;
}

void python_codes_trim(struct python_codes *codes)
{
	if (codes->all.count > CODE_LIMIT || codes->ranges.count > 4 * (size_t)CODE_LIMIT)
		python_codes_release(codes);
}

void python_codes_release(struct python_codes *codes)
{
	map_for_each(slot, &codes->all) {
		struct python_code *code = slot->pointer;

		buffer_release(&code->name);
		buffer_release(&code->file);
		buffer_release(&code->lines);
		map_release(&code->frames);
		free(code);
	}
	map_release(&codes->all);
	vector_release(&codes->ranges);
	map_release(&codes->barren);
}
