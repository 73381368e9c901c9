#include "runtime/php/php_code.h"

#include "base/intern.h"

enum {
	TYPE_INTERNAL = 1,
	TYPE_USER = 2,
	TYPE_EVAL = 4,
	IS_GENERATOR = 1 << 24,
	DO_FCALL = 60,
	DO_ICALL = 129,
	DO_FCALL_BY_NAME = 131
};

/* In bytes. */
enum {
	FUNCTION_FLAGS = 4,
	FUNCTION_NAME = 8,
	FUNCTION_CLASS = 16,
	CLASS_NAME = 8,
	STRING_LENGTH = 16,
	STRING_TEXT = 24,
	INSTRUCTION_SIZE = 32,
	INSTRUCTION_LINE = 24,
	INSTRUCTION_OPCODE = 28,
	FRAME_HEADER_SIZE = 80,
	VALUE_SIZE = 16,
	HASHED_SIZE = 4 * INSTRUCTION_SIZE
};

/* One in C is shorter, and may lie at the end of a mapping. */
static bool read_struct(struct php *php, uint64_t address)
{
	const struct runtime_process *process = php->heap.codes.process;

	php->function = (struct heap_header){ 0 };
	return runtime_read(process, address, php->function.bytes,
			    (size_t)php->layout->file + 16) ||
	       runtime_read(process, address, php->function.bytes, FUNCTION_CLASS);
}

enum php_function_kind php_read_function(struct php *php, uint64_t address, struct heap_code **code)
{
	const struct heap_header *function = &php->function;

	if (!read_struct(php, address))
		return PHP_UNREADABLE;
	if (function->bytes[0] == TYPE_INTERNAL)
		return heap_header_word(function, FUNCTION_NAME) ? PHP_IN_C : PHP_FIBER_BASE;
	if (function->bytes[0] != TYPE_USER && function->bytes[0] != TYPE_EVAL)
		return PHP_UNREADABLE;
	php->is_reading = true;
	*code = heap_code_at(&php->heap.codes, heap_header_word(function, php->layout->bytecode));
	php->is_reading = false;
	if (!*code)
		return PHP_UNREADABLE;
	(*code)->owner = address;
	return PHP_IN_PHP;
}

static bool is_at_hand(const struct php *php, uint64_t bytecode)
{
	return heap_header_word(&php->function, php->layout->bytecode) == bytecode;
}

/* What follows a short function may change, so it is hashed no further than its end. */
uint64_t php_code_read_header(const struct runtime_process *process, uint64_t address,
			      struct heap_header *header)
{
	struct php *php = process->state;
	const struct heap_code *known = map_pointer(&php->heap.codes.all, address);

	if (known && !php->is_reading)
		read_struct(php, known->owner);
	header->is_whole = is_at_hand(php, address);
	const uint64_t length = (uint32_t)heap_header_word(&php->function, php->layout->length);
	const uint64_t size = header->is_whole ? length * INSTRUCTION_SIZE
			      : known	       ? known->size
					       : 0;

	return size && runtime_read(process, address, header->bytes, MIN(size, HASHED_SIZE))
		       ? (hash_bytes(header->bytes, MIN(size, HASHED_SIZE)) + size) | 1
		       : 0;
}

bool php_is_at_call(const struct heap *heap, const struct heap_anchor *anchor)
{
	const uint8_t opcode = (uint8_t)runtime_read_word(
		heap->codes.process, anchor->code->bytecode + anchor->offset + INSTRUCTION_OPCODE);

	return opcode == DO_FCALL || opcode == DO_ICALL || opcode == DO_FCALL_BY_NAME;
}

static bool add_string(const struct runtime_process *process, uint64_t address, struct buffer *into)
{
	return runtime_read_text(process, address + STRING_TEXT,
				 runtime_read_word(process, address + STRING_LENGTH), into);
}

static bool read_name(const struct runtime_process *process, const struct heap_header *function,
		      struct buffer *into)
{
	const uint64_t name = heap_header_word(function, FUNCTION_NAME),
		       class = heap_header_word(function, FUNCTION_CLASS);

	if (!name) {
		buffer_add(into, "{main}", sizeof("{main}"));
		return shortage_check(process->shortage, !into->failed);
	}
	if (class) {
		if (!add_string(process, runtime_read_word(process, class + CLASS_NAME), into))
			return false;
		into->size--;
		buffer_add(into, "::", sizeof("::"));
	}
	return add_string(process, name, into);
}

bool php_code_fill(const struct runtime_process *process, struct heap_code *code,
		   const struct heap_header *header)
{
	const struct php *php = process->state;
	const struct php_layout *layout = php->layout;
	const struct heap_header *function = &php->function;
	const uint64_t length = (uint32_t)heap_header_word(function, layout->length);
	const uint32_t values = (uint32_t)heap_header_word(function, layout->variables) +
				(uint32_t)heap_header_word(function, layout->temporaries);

	code->bytecode = code->address;
	code->size = (uint32_t)MIN(length * INSTRUCTION_SIZE, UINT32_MAX);
	code->frame_size = heap_header_word(function, FUNCTION_FLAGS) & IS_GENERATOR
				   ? 0
				   : FRAME_HEADER_SIZE + VALUE_SIZE * values;
	code->first_line = (uint32_t)heap_header_word(function, layout->file + 8);
	return header->is_whole && read_name(process, function, &code->name) &&
	       add_string(process, heap_header_word(function, layout->file), &code->file);
}

uint32_t php_code_line_at(const struct runtime_process *process, const struct heap_code *code,
			  uint32_t offset)
{
	return (uint32_t)runtime_read_word(process, code->bytecode +
							    (offset & -(uint32_t)INSTRUCTION_SIZE) +
							    INSTRUCTION_LINE);
}

/* A frame that has ended stays as it was until its place is needed. */
void php_code_search(struct heap_codes *codes, uint64_t instruction, uint64_t frame)
{
	struct heap_code *code;

	(void)instruction;
	php_read_function(codes->process->state,
			  runtime_read_word(codes->process, frame + PHP_FRAME_FUNCTION), &code);
}
