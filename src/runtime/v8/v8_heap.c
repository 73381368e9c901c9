#include "runtime/v8/v8_heap.h"

#include "process/proc.h"

enum {
	READ_COST = 2048, /* a system call, in bytes */
	FIRST_NON_STRING = 128,
	TYPE_LIMIT = 1024,
	BYTES_LIMIT = 4 << 20,
	WEAK_BIT = 2
};

bool v8_afford(struct v8_heap *heap, uint64_t size)
{
	heap->allowance -= MIN(heap->allowance, size + READ_COST);
	return heap->allowance;
}

bool v8_read(struct v8_heap *heap, uint64_t address, void *bytes, size_t size)
{
	return v8_afford(heap, size) && runtime_read(heap->process, address, bytes, size);
}

uint64_t v8_read_field(struct v8_heap *heap, uint64_t pointer, uint64_t offset)
{
	uint64_t word;

	return v8_is_pointer(pointer) && v8_read(heap, pointer - 1 + offset, &word, sizeof(word))
		       ? word
		       : 0;
}

/* The maps of these types lie in read-only space, and so stay put. */
static bool has_lasting_map(const struct v8_layout *layout, uint32_t type)
{
	return type < FIRST_NON_STRING || type == layout->shared_type ||
	       type == layout->scope_type || type == layout->script_type ||
	       type == layout->bytecode_type || type == layout->code_type ||
	       type == layout->stream_type;
}

static bool find_type(struct v8_heap *heap, uint64_t map, uint32_t *type)
{
	const uintptr_t known = map_number(&heap->types, map);

	if (known) {
		*type = (uint32_t)known - 1;
		return true;
	}
	/* A map's own map is its own map too, which stray words seldom are. */
	const uint64_t meta = v8_read_field(heap, map, 0);
	const uint64_t root = v8_read_field(heap, meta, 0);

	if (!root || (root != meta && v8_read_field(heap, root, 0) != root))
		return false;
	*type = (uint16_t)v8_read_field(heap, map, V8_MAP_TYPE);
	if (has_lasting_map(&heap->layout, *type) && heap->types.count < TYPE_LIMIT)
		shortage_check(heap->process->shortage,
			       map_set_number(&heap->types, map, *type + 1));
	return true;
}

bool v8_read_object(struct v8_heap *heap, uint64_t pointer, struct v8_object *object)
{
	*object = (struct v8_object){ 0 };
	/* A small object may be the last before a hole. */
	return v8_is_pointer(pointer) && v8_afford(heap, sizeof(object->bytes)) &&
	       proc_read_memory(heap->process->tid, pointer - 1, object->bytes,
				sizeof(object->bytes)) &&
	       find_type(heap, v8_field(object, 0), &object->type);
}

bool v8_read_typed(struct v8_heap *heap, uint64_t pointer, uint32_t type, struct v8_object *object)
{
	return v8_read_object(heap, pointer, object) && object->type == type;
}

static int32_t length_of(struct v8_heap *heap, uint64_t array)
{
	uint64_t head[2];

	return v8_is_pointer(array) && v8_read(heap, array - 1, head, sizeof(head)) &&
			       v8_is_pointer(head[0]) && v8_is_integer(head[1])
		       ? v8_integer(head[1])
		       : -1;
}

uint64_t v8_read_item(struct v8_heap *heap, uint64_t array, uint32_t index)
{
	if ((int64_t)index >= length_of(heap, array))
		return 0;
	return v8_read_field(heap, array, V8_ARRAY_ITEMS + (uint64_t)index * V8_WORD) &
	       ~(uint64_t)WEAK_BIT;
}

bool v8_read_bytes(struct v8_heap *heap, uint64_t array, struct buffer *bytes)
{
	const int32_t length = length_of(heap, array);

	if (length <= 0 || length > BYTES_LIMIT)
		return !length;
	void *room = buffer_extend(bytes, (size_t)length);

	return shortage_check(heap->process->shortage, room) &&
	       v8_read(heap, array - 1 + V8_ARRAY_ITEMS, room, (size_t)length);
}
