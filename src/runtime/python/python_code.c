#include "runtime/python/python_code.h"

#include "base/intern.h"
#include "runtime/python/python_lines.h"
#include "runtime/python/python_text.h"

enum {
	/* In pages: how far before an instruction its object's header is looked for. */
	SEARCH_LIMIT = 16,
	PAGE = 4096,
	/* The flags of generators, coroutines and asynchronous generators. */
	RESUMABLE = 0x20 | 0x80 | 0x200,
	THREAD_LIMIT = 1 << 16,
	CALL_WORDS = 5
};

static uint32_t number_in(const struct heap_header *header, const struct python_layout *layout,
			  int32_t from_first_line)
{
	return (uint32_t)heap_header_word(header, layout->code_first_line + from_first_line);
}

uint64_t python_code_read_header(const struct runtime_process *process, uint64_t address,
				 struct heap_header *header)
{
	const struct python *python = process->state;
	const struct python_layout *layout = &python->layout;
	const int32_t size =
		MAX(layout->code_bytecode, MAX(layout->code_lines, layout->code_name)) + 8;

	if (address % 8 ||
	    !runtime_read(process, address, header->bytes, (size_t)MIN(size, HEAP_HEADER_SIZE)) ||
	    heap_header_word(header, layout->object_type) != python->code_type)
		return 0;
	const uint64_t facts[] = { heap_header_word(header, layout->code_name),
				   heap_header_word(header, layout->code_file),
				   heap_header_word(header, layout->code_lines),
				   heap_header_word(header, layout->object_size),
				   number_in(header, layout, 0) };

	return hash_bytes(facts, sizeof(facts)) | 1;
}

bool python_code_fill(const struct runtime_process *process, struct heap_code *code,
		      const struct heap_header *header)
{
	const struct python_layout *layout = &((const struct python *)process->state)->layout;
	const uint64_t held = heap_header_word(header, layout->code_bytecode);
	const bool is_inline = python_inlines_calls(layout);
	const uint64_t size =
		is_inline ? 2 * heap_header_word(header, layout->object_size)
			  : runtime_read_word(process, python_member(held, layout->object_size));
	const uint32_t slots = number_in(header, layout, layout->locals_from_first_line) +
			       number_in(header, layout, layout->stack_from_first_line);

	code->bytecode = is_inline ? python_member(code->address, layout->code_bytecode)
				   : python_member(held, layout->bytes_data);
	code->size = (uint32_t)MIN(size, UINT32_MAX);
	code->first_line = number_in(header, layout, 0);
	code->frame_size = number_in(header, layout, layout->flags_from_first_line) & RESUMABLE
				   ? 0
				   : (uint32_t)layout->frame_locals + 8 * slots;
	if (!python_read_text(process, layout, heap_header_word(header, layout->code_name),
			      &code->name) ||
	    !python_read_text(process, layout, heap_header_word(header, layout->code_file),
			      &code->file))
		return false;
	/* From 3.13 on, such a frame stands between a class's call and its __init__. */
	code->is_hidden = strcmp((const char *)code->file.bytes, "__init__") == 0 &&
			  strcmp((const char *)code->name.bytes, "__init__") == 0;
	return python_read_bytes(process, layout, heap_header_word(header, layout->code_lines),
				 &code->lines);
}

uint32_t python_code_line_at(const struct runtime_process *process, const struct heap_code *code,
			     uint32_t offset)
{
	return python_line_at(((const struct python *)process->state)->layout.version,
			      cursor_over(code->lines.bytes, code->lines.size), code->first_line,
			      offset);
}

/* Takes the nearest header below the instruction. Bytecode seldom looks like the type's address. */
void python_code_search(struct heap_codes *codes, uint64_t instruction, uint64_t frame)
{
	const struct runtime_process *process = codes->process;
	struct python *python = process->state;
	uint64_t words[PAGE / 8], page = instruction & -(uint64_t)PAGE;

	(void)frame;
	for (int left = SEARCH_LIMIT; left-- && runtime_read(process, page, words, PAGE);
	     page -= PAGE)
		for (size_t i = MIN((instruction - page) / 8, COUNT_OF(words)); i-- > 0;)
			if (words[i] == python->code_type) {
				heap_code_at(codes,
					     page + 8 * i - (uint64_t)python->layout.object_type);
				return;
			}
}

/* The copies are a count, and then their addresses. */
uint64_t python_code_copy(struct python *python, const struct heap_code *code, uint32_t index)
{
	const struct runtime_process *process = python->heap.codes.process;
	const uint64_t copies = runtime_read_word(
		process, python_member(code->address, python->layout.code_copies));
	const uint64_t copy = index < THREAD_LIMIT
				      ? runtime_read_word(process, copies + 8 + 8 * (uint64_t)index)
				      : 0;

	return copy && heap_code_add_copy(&python->heap.codes, code, copy) ? copy : 0;
}

/* Up to four words of cache lie between a call and the next instruction. */
bool python_is_at_call(const struct heap *heap, const struct heap_anchor *anchor)
{
	const struct python_layout *layout = &((const struct python *)heap)->layout;
	uint8_t words[CALL_WORDS][2] = { 0 };
	const uint32_t next = anchor->offset + 1, size = MIN(next, sizeof(words));

	if (anchor->offset == HEAP_NO_OFFSET ||
	    !runtime_read(heap->codes.process, anchor->code->bytecode + next - size,
			  (uint8_t *)words + sizeof(words) - size, size))
		return true;
	for (size_t i = 0; i < CALL_WORDS; i++)
		if (layout->call_opcodes[words[i][0] / 16] >> words[i][0] % 16 & 1)
			return true;
	return false;
}
