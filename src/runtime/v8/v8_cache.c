#include "runtime/v8/v8_cache.h"

#include <sys/uio.h>

#define SIZE_LIMIT (128 * MIB)
#define ALLOWANCE (192 * MIB)
#define TRUST_LIMIT (50 * MILLISECOND)
#define BARREN_TIME (100 * MILLISECOND)

enum {
	TRUST_DIVISOR = 32,
	/* No two streams have instructions in one such block. */
	BLOCK_BITS = 5,
	NEVER_BARREN = 1
};

enum verdict {
	CONFIRMED,
	UNCHANGED, /* but the frame's closure leads elsewhere: it has moved, or this code is dead */
	CHANGED,
	UNREADABLE,
};

void v8_cache_release(struct v8_cache *cache)
{
	map_for_each(slot, &cache->codes)
		v8_code_free(slot->pointer);
	map_release(&cache->codes);
	map_release(&cache->streams);
	map_release(&cache->barren);
	map_release(&cache->returns);
	joined_callers_release(&cache->callers);
	map_release(&cache->heap.types);
	v8_scripts_release(&cache->scripts);
	buffer_release(&cache->sizes);
	cache->has_sought_sizes = false;
	cache->heap.cached_size = 0;
}

void v8_cache_renew(struct v8_cache *cache)
{
	cache->heap.allowance = ALLOWANCE;
	if (cache->heap.cached_size > SIZE_LIMIT)
		v8_cache_release(cache);
}

void v8_cache_note(struct v8_cache *cache, struct map *map, uint64_t key, uint64_t number)
{
	const size_t count = map->count;

	shortage_check(cache->heap.process->shortage, map_set_number(map, key, number));
	cache->heap.cached_size += (map->count - count) * 2 * sizeof(struct map_slot);
}

/* Code that has long run under one closure will not be replaced, with it, in the next moment. */
static bool is_trusted(const struct v8_code *code, struct v8_sighting sighting)
{
	const uint64_t grace = MIN((code->checked_at - code->read_at) / TRUST_DIVISOR, TRUST_LIMIT);

	return sighting.time <= code->checked_at + (sighting.closure == code->closure ? grace : 0);
}

static struct iovec remote(uint64_t address, size_t size)
{
	return (struct iovec){ (void *)(uintptr_t)address,
			       size }; /* NOLINT(performance-no-int-to-ptr) */
}

static enum verdict check(struct v8_heap *heap, const struct v8_code *code, uint64_t closure)
{
	unsigned char bytes[V8_WITNESS_COUNT * V8_WITNESS_LIMIT + V8_WORD];
	struct iovec places[V8_WITNESS_COUNT + 1];
	const bool has_closure = code->shared && closure;
	size_t size = 0;

	for (size_t i = 0; i < V8_WITNESS_COUNT; i++) {
		places[i] = remote(code->witnesses[i].address, code->witnesses[i].size);
		size += code->witnesses[i].size;
	}
	places[V8_WITNESS_COUNT] = remote(closure - 1 + heap->layout.function_shared, V8_WORD);
	const ssize_t got = v8_afford(heap, size)
				    ? process_vm_readv(heap->process->tid,
						       &(struct iovec){ bytes, sizeof(bytes) }, 1,
						       places, V8_WITNESS_COUNT + has_closure, 0)
				    : -1;

	if (got < (ssize_t)size)
		return UNREADABLE;
	for (size_t i = 0, at = 0; i < V8_WITNESS_COUNT; at += code->witnesses[i++].size)
		if (memcmp(bytes + at, code->witnesses[i].bytes, code->witnesses[i].size) != 0)
			return CHANGED;
	return !has_closure || (got == (ssize_t)size + V8_WORD &&
				load_u64(bytes + size) == code->shared)
		       ? CONFIRMED
		       : UNCHANGED;
}

static struct v8_code *stamp(const struct v8_cache *cache, struct v8_code *code,
			     struct v8_sighting sighting)
{
	code->checked_at = cache->heap.process->now;
	code->closure = sighting.closure;
	return code;
}

static struct v8_code *store(struct v8_cache *cache, struct v8_code *code,
			     struct v8_sighting sighting)
{
	struct v8_code *old = map_pointer(&cache->codes, code->object);

	if (!shortage_check(cache->heap.process->shortage,
			    map_set_pointer(&cache->codes, code->object, code))) {
		v8_code_free(code);
		return NULL;
	}
	v8_code_free(old);
	code->read_at = cache->heap.process->now;
	return stamp(cache, code, sighting);
}

/* With nothing in its place, code that has gone since the sample still is what that closure ran. */
static struct v8_code *fall_back(const struct v8_cache *cache, struct v8_code *known,
				 enum verdict verdict, struct v8_sighting sighting)
{
	if (verdict == UNCHANGED)
		return stamp(cache, known, sighting);
	return known && sighting.closure && sighting.closure == known->closure ? known : NULL;
}

struct v8_code *v8_cache_bytecode(struct v8_cache *cache, uint64_t bytecode,
				  struct v8_sighting sighting)
{
	struct v8_heap *heap = &cache->heap;
	struct v8_code *known = map_pointer(&cache->codes, bytecode), *fresh = NULL;

	if (known && known->kind != V8_BYTECODE)
		known = NULL;
	if (known && is_trusted(known, sighting))
		return known;
	const enum verdict verdict = known ? check(heap, known, sighting.closure) : UNREADABLE;

	if (verdict == CONFIRMED)
		return stamp(cache, known, sighting);
	/* A closure that has moved leaves its fields behind, until that space is used again. */
	const uint64_t shared = v8_read_field(heap, sighting.closure, heap->layout.function_shared);

	fresh = v8_code_read_bytecode(heap, &cache->scripts, bytecode, shared);
	if (!fresh && verdict == CHANGED)
		fresh = v8_code_read_bytecode(heap, &cache->scripts, bytecode, known->shared);
	return fresh ? store(cache, fresh, sighting) : fall_back(cache, known, verdict, sighting);
}

static struct v8_code *known_at(const struct v8_cache *cache, uint64_t stream, uint64_t address)
{
	struct v8_code *code = map_pointer(&cache->codes, stream);

	return code && code->kind != V8_BYTECODE && address - code->start < code->size ? code
										       : NULL;
}

static uint64_t search(struct v8_cache *cache, uint64_t address, uint64_t floor, uint64_t time)
{
	const uint64_t barren_until = map_number(&cache->barren, floor);

	if (time < barren_until)
		return 0;
	const uint64_t stream = v8_code_find_stream(&cache->heap, address, floor);

	if (stream)
		v8_cache_note(cache, &cache->streams, address >> BLOCK_BITS, stream);
	if (barren_until != NEVER_BARREN)
		v8_cache_note(cache, &cache->barren, floor,
			      stream ? NEVER_BARREN : time + BARREN_TIME);
	return stream;
}

struct v8_code *v8_cache_machine_code(struct v8_cache *cache, uint64_t address, uint64_t floor,
				      struct v8_sighting sighting)
{
	uint64_t stream = map_number(&cache->streams, address >> BLOCK_BITS);
	const bool is_new = !known_at(cache, stream, address);

	if (is_new)
		stream = search(cache, address, floor, sighting.time);
	struct v8_code *known = known_at(cache, stream, address);

	if (known && is_trusted(known, sighting))
		return known;
	const enum verdict verdict =
		known ? check(&cache->heap, known, sighting.closure) : UNREADABLE;

	if (verdict == CONFIRMED)
		return stamp(cache, known, sighting);
	if (!is_new)
		stream = search(cache, address, floor, sighting.time);
	/* Machine code names its function itself, so a closure that has moved is no loss. */
	if (verdict == UNCHANGED && stream == known->object)
		return stamp(cache, known, sighting);
	struct v8_code *fresh = v8_code_read_stream(&cache->heap, &cache->scripts, stream);

	if (fresh && address - fresh->start < fresh->size)
		return store(cache, fresh, sighting);
	v8_code_free(fresh);
	return fall_back(cache, known, verdict, sighting);
}
