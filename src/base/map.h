/* A hash map from 64-bit keys to numbers or pointers. All zeros is an empty map. */
#pragma once

#include "base/base.h"

/* A slot whose value is 0 or NULL is empty, so those cannot be stored. */
struct map_slot {
	uint64_t key;
	union {
		uintptr_t number;
		void *pointer;
	};
};

struct map {
	struct map_slot *slots;
	size_t capacity; /* a power of two */
	size_t count;
};

static inline uint64_t hash_u64(uint64_t value)
{
	__uint128_t product = (__uint128_t)value * 0x9e3779b97f4a7c15;

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* The slot that holds the key, or the empty one where it would go. The capacity must not be 0. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, at = hash_u64(key) & mask;

	while (map->slots[at].number && map->slots[at].key != key)
		at = (at + 1) & mask;
	return &map->slots[at];
}

/* These give 0 and NULL for a key that is absent. */
static inline uintptr_t map_number(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->number : 0;
}

static inline void *map_pointer(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->pointer : NULL;
}

/* These add or replace, and return false if memory ran out. */
MUST_CHECK bool map_set_number(struct map *map, uint64_t key, uintptr_t number);
MUST_CHECK bool map_set_pointer(struct map *map, uint64_t key, void *pointer);
void map_remove(struct map *map, uint64_t key);
void map_release(struct map *map);

/* The first slot in use at or after `index`, or NULL. */
struct map_slot *map_next(const struct map *map, size_t index);

#define map_for_each(slot, map)                                                                    \
	for (struct map_slot * (slot) = map_next(map, 0); slot;                                    \
	     (slot) = map_next(map, (size_t)((slot) - (map)->slots) + 1))
