#include "runtime/v8/v8_frames.h"

#include "binary/exports.h"
#include "runtime/v8/v8_optimised.h"

enum {
	SIZES_LIMIT = 3 * 256
};

static const struct v8_frames lacking = { (const uint64_t[]){ 0 }, 1 };

/* A run of frames follows its length. */
static bool recall(const struct v8_code *code, uint32_t offset, struct v8_frames *frames)
{
	const size_t start = map_number(&code->runs, offset);

	if (start)
		*frames = (struct v8_frames){ code->frames.items + start,
					      code->frames.items[start - 1] };
	return start;
}

static struct v8_frames remember(struct v8_cache *cache, struct v8_code *code, uint32_t offset,
				 const uint64_t *addresses, size_t count)
{
	const size_t start = code->frames.count + 1;

	for (size_t i = 0; i < count; i++)
		if (!addresses[i])
			return lacking;
	if (!shortage_check(cache->heap.process->shortage,
			    vector_extend(&code->frames, start + count)))
		return lacking;
	code->frames.items[start - 1] = count;
	memcpy(code->frames.items + start, addresses, count * sizeof(*addresses));
	cache->heap.cached_size += (count + 1) * sizeof(*addresses);
	v8_cache_note(cache, &code->runs, offset, start);
	return (struct v8_frames){ code->frames.items + start, count };
}

struct v8_frames v8_frames_of_bytecode(struct v8_cache *cache, struct v8_code *code, int32_t offset)
{
	struct v8_frames frames = lacking;

	if (!code || offset < -1 || offset >= (int64_t)code->size ||
	    recall(code, (uint32_t)offset, &frames) ||
	    !v8_afford(&cache->heap, code->positions.size))
		return frames;
	const uint64_t address =
		v8_function_frame(&cache->heap, code->function,
				  v8_position_at(&code->positions, offset).offset, false);

	return remember(cache, code, (uint32_t)offset, &address, 1);
}

static const struct buffer *operation_sizes(struct v8_cache *cache)
{
	const struct runtime_process *process = cache->heap.process;
	unsigned char sizes[SIZES_LIMIT];
	struct exported table;

	if (!cache->has_sought_sizes &&
	    exports_find_private(process->image,
				 "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE",
				 &table) &&
	    table.size <= sizeof(sizes) &&
	    runtime_read(process, table.address + process->bias, sizes, table.size)) {
		buffer_add(&cache->sizes, sizes, table.size);
		shortage_check(process->shortage, !cache->sizes.failed);
	}
	cache->has_sought_sizes = true;
	return &cache->sizes;
}

static struct v8_frames of_baseline(struct v8_cache *cache, struct v8_code *code, uint32_t offset,
				    struct v8_sighting sighting)
{
	const struct v8_code *bytecode = v8_cache_bytecode(cache, code->data, sighting);

	if (!bytecode || !v8_afford(&cache->heap, bytecode->positions.size))
		return lacking;
	const struct buffer *sizes = operation_sizes(cache);
	const int32_t at =
		v8_bytecode_offset_at(&code->positions, &code->operations, sizes, offset);
	const uint64_t address = v8_function_frame(
		&cache->heap, bytecode->function,
		sizes->size ? v8_position_at(&bytecode->positions, at).offset : -1, true);

	return remember(cache, code, offset, &address, 1);
}

/* Index -1 is the code's own function, inlined into itself. */
static const struct v8_function *inlined_function(struct v8_cache *cache, struct v8_code *code,
						  uint32_t index)
{
	struct v8_heap *heap = &cache->heap;
	struct v8_function *function =
		index == UINT32_MAX ? code->function : map_pointer(&code->inlined, index);

	if (function)
		return function;
	const uint64_t literals = v8_read_item(heap, code->data, heap->layout.literals_index);

	function = v8_function_read(heap, &cache->scripts, v8_read_item(heap, literals, index));
	if (!function || shortage_check(heap->process->shortage,
					map_set_pointer(&code->inlined, index, function)))
		return function;
	free(function);
	return NULL;
}

static struct v8_frames of_optimised(struct v8_cache *cache, struct v8_code *code, uint32_t offset)
{
	struct v8_position position = v8_optimised_position(code, offset);
	uint64_t addresses[V8_INLINING_LIMIT + 1];
	size_t count = 0;

	for (struct v8_inlining inlining; position.inlining >= 0; position = inlining.call) {
		if (count == V8_INLINING_LIMIT ||
		    !v8_optimised_inlining(code, position.inlining, &inlining))
			return lacking;
		addresses[count++] = v8_function_frame(
			&cache->heap, inlined_function(cache, code, inlining.function),
			position.offset, true);
	}
	addresses[count++] = v8_function_frame(&cache->heap, code->function, position.offset, true);
	return remember(cache, code, offset, addresses, count);
}

struct v8_frames v8_frames_of_machine_code(struct v8_cache *cache, struct v8_code *code,
					   uint64_t address, struct v8_sighting sighting)
{
	const uint32_t offset = code->kind == V8_PATTERN ? 0 : (uint32_t)(address - code->start);
	struct v8_frames frames = lacking;

	if (recall(code, offset, &frames) ||
	    !v8_afford(&cache->heap, code->positions.size + code->size))
		return frames;
	if (code->kind == V8_BASELINE)
		return of_baseline(cache, code, offset, sighting);
	if (code->kind == V8_OPTIMISED)
		return of_optimised(cache, code, offset);
	const uint64_t pattern = runtime_frame(
		cache->heap.process,
		(struct managed_frame){ .name = "(regular expression)", .is_compiled = true });

	return remember(cache, code, offset, &pattern, 1);
}
