#include "runtime/v8/v8_code.h"

enum {
	SHARED_DATA = 8,
	/* In an InterpreterData, and in a wrapper of a SharedFunctionInfo. */
	WRAPPED = 8,
	BYTECODE_STEADY_SIZE = 48,
	STREAM_CODE = 8,
	STREAM_RELOCATIONS = 16,
	CODE_STREAM = 32,
	CODE_START = 40,
	KIND_MASK = 15,
	PATTERN_KIND = 3,

	STREAM_ALIGNMENT = 16,
	SIZE_LIMIT = 2 << 20,
	PAGE = 4096
};

void v8_code_free(struct v8_code *code)
{
	if (!code)
		return;
	free(code->function);
	map_for_each(slot, &code->inlined)
		free(slot->pointer);
	map_release(&code->inlined);
	map_release(&code->runs);
	vector_release(&code->frames);
	buffer_release(&code->positions);
	buffer_release(&code->operations);
	buffer_release(&code->inlinings);
	v8_exits_release(&code->exits);
	free(code);
}

static void release(struct v8_code **code)
{
	v8_code_free(*code);
}

static void add_witness(struct v8_code *code, size_t index, uint64_t pointer,
			const struct v8_object *object, uint32_t size)
{
	code->witnesses[index].address = pointer - 1;
	code->witnesses[index].size = size;
	memcpy(code->witnesses[index].bytes, object->bytes, size);
}

static bool add_function(struct v8_heap *heap, struct map *scripts, struct v8_code *code,
			 const struct v8_object *shared)
{
	add_witness(code, 1, code->shared, shared, heap->layout.shared_steady_size);
	code->function = v8_function_read(heap, scripts, code->shared);
	return code->function;
}

static struct v8_code *finish(struct v8_heap *heap, struct v8_code *code)
{
	heap->cached_size += sizeof(*code) + code->positions.capacity + code->operations.capacity +
			     code->inlinings.capacity + code->exits.notes.capacity;
	return code;
}

/* Baseline code, an InterpreterData, or both may stand between a function and its bytecode. */
static uint64_t bytecode_behind(struct v8_heap *heap, uint64_t data)
{
	struct v8_object object;

	for (int step = 0; step < 3 && v8_read_object(heap, data, &object); step++) {
		if (object.type == heap->layout.bytecode_type)
			return data;
		data = v8_field(&object, object.type == heap->layout.code_type
						 ? heap->layout.code_data
						 : WRAPPED);
	}
	return 0;
}

struct v8_code *v8_code_read_bytecode(struct v8_heap *heap, struct map *scripts, uint64_t bytecode,
				      uint64_t shared)
{
	const struct v8_layout *layout = &heap->layout;
	struct v8_object owner, array;

	if (!v8_read_typed(heap, shared, layout->shared_type, &owner) ||
	    (v8_field(&owner, SHARED_DATA) != bytecode &&
	     bytecode_behind(heap, v8_field(&owner, SHARED_DATA)) != bytecode) ||
	    !v8_read_typed(heap, bytecode, layout->bytecode_type, &array))
		return NULL;
	AUTO(release) struct v8_code *code = calloc(1, sizeof(*code));

	if (!shortage_check(heap->process->shortage, code))
		return NULL;
	*code = (struct v8_code){ V8_BYTECODE, bytecode, bytecode - 1 + layout->bytecode_start,
				  (uint32_t)v8_integer(v8_field(&array, V8_ARRAY_LENGTH)),
				  .shared = shared };
	add_witness(code, 0, bytecode, &array, BYTECODE_STEADY_SIZE);
	/* Until V8 needs the table, its place holds a zero, or `undefined`, which has no length. */
	if (!v8_read_bytes(heap, v8_field(&array, layout->bytecode_positions), &code->positions))
		buffer_release(&code->positions);
	return add_function(heap, scripts, code, &owner) ? finish(heap, take(code)) : NULL;
}

static bool read_owner(struct v8_heap *heap, uint64_t stream, uint64_t owner,
		       struct v8_object *object)
{
	return v8_read_typed(heap, owner, heap->layout.code_type, object) &&
	       v8_field(object, CODE_STREAM) == stream &&
	       v8_field(object, CODE_START) == stream - 1 + heap->layout.stream_start;
}

uint64_t v8_code_find_stream(struct v8_heap *heap, uint64_t address, uint64_t floor)
{
	uint64_t words[PAGE / V8_WORD];
	struct v8_object owner;

	/* A stream begins with a map, and a Code object that points back. */
	for (uint64_t end = address & -(uint64_t)STREAM_ALIGNMENT;
	     end > floor && address - end < SIZE_LIMIT;) {
		const uint64_t start = (end - 1) & -(uint64_t)PAGE;

		if (!v8_read(heap, start, words, end - start))
			return 0;
		for (; end > start; end -= STREAM_ALIGNMENT) {
			const uint64_t stream = end - STREAM_ALIGNMENT + 1;
			const uint64_t *head = &words[(stream - start) / V8_WORD];

			if (v8_is_pointer(head[0]) && v8_is_pointer(head[1]) &&
			    !((head[0] | head[1]) >> 47) &&
			    read_owner(heap, stream, head[1], &owner))
				return stream;
		}
	}
	return 0;
}

static bool read_operations(struct v8_heap *heap, struct v8_code *code, uint64_t start,
			    int64_t size)
{

	if (size <= 0 || size > SIZE_LIMIT)
		return false;
	void *room = buffer_extend(&code->operations, (size_t)size);

	return shortage_check(heap->process->shortage, room) &&
	       v8_read(heap, start, room, (size_t)size);
}

static bool read_baseline(struct v8_heap *heap, struct v8_code *code)
{
	code->data = bytecode_behind(heap, code->data);
	return read_operations(heap, code, code->data - 1 + heap->layout.bytecode_start,
			       v8_integer(v8_read_field(heap, code->data, V8_ARRAY_LENGTH)));
}

static bool read_exits(struct v8_heap *heap, struct v8_code *code, bool is_maglev)
{
	struct v8_exits *exits = &code->exits;

	exits->start = (uint32_t)v8_integer(
		v8_read_item(heap, code->data, heap->layout.inlinings_index + 1));
	return v8_exits_read_calls(heap, exits, code->start + code->size, is_maglev) &&
	       (!is_maglev ||
		(v8_exits_add_checks(heap, exits, &code->operations) &&
		 v8_read_bytes(heap, v8_read_field(heap, code->object, STREAM_RELOCATIONS),
			       &exits->notes)));
}

static bool read_optimised(struct v8_heap *heap, struct map *scripts, struct v8_code *code,
			   bool is_maglev)
{
	const struct v8_layout *layout = &heap->layout;
	struct v8_object shared;

	code->shared = v8_read_item(heap, code->data, layout->shared_index);
	if (!v8_read_object(heap, code->shared, &shared))
		return false;
	if (shared.type != layout->shared_type) {
		code->shared = v8_field(&shared, WRAPPED);
		if (!v8_read_typed(heap, code->shared, layout->shared_type, &shared))
			return false;
	}
	return v8_read_bytes(heap, v8_read_item(heap, code->data, layout->inlinings_index),
			     &code->inlinings) &&
	       read_operations(heap, code, code->start, code->size) &&
	       read_exits(heap, code, is_maglev) && add_function(heap, scripts, code, &shared);
}

struct v8_code *v8_code_read_stream(struct v8_heap *heap, struct map *scripts, uint64_t stream)
{
	const struct v8_layout *layout = &heap->layout;
	struct v8_object head, owner;

	if (!v8_read_typed(heap, stream, layout->stream_type, &head) ||
	    !read_owner(heap, stream, v8_field(&head, STREAM_CODE), &owner))
		return NULL;
	const uint32_t kind = load_u32(owner.bytes + layout->code_flags) & KIND_MASK;
	AUTO(release) struct v8_code *code = calloc(1, sizeof(*code));

	if (!shortage_check(heap->process->shortage, code))
		return NULL;
	*code = (struct v8_code){ kind > layout->baseline_kind	  ? V8_OPTIMISED
				  : kind == layout->baseline_kind ? V8_BASELINE
				  : kind == PATTERN_KIND	  ? V8_PATTERN
								  : V8_STUB,
				  stream, v8_field(&owner, CODE_START),
				  load_u32(owner.bytes + layout->code_size),
				  .data = v8_field(&owner, layout->code_data) };
	add_witness(code, 0, stream, &head, STREAM_CODE + V8_WORD);
	add_witness(code, 2, v8_field(&head, STREAM_CODE), &owner, layout->code_size + 4);
	if (code->kind < V8_PATTERN &&
	    (!v8_read_bytes(heap, v8_field(&owner, layout->code_positions), &code->positions) ||
	     !(code->kind == V8_BASELINE
		       ? read_baseline(heap, code)
		       : read_optimised(heap, scripts, code, kind == layout->baseline_kind + 1))))
		return NULL;
	return finish(heap, take(code));
}
