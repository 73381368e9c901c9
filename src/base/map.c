#include "base/map.h"

static bool grow(struct map *map)
{
	struct map larger = { .capacity = MAX(map->capacity * 2, 16), .count = map->count };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	map_for_each(slot, map)
		*map_probe(&larger, slot->key) = *slot;
	free(map->slots);
	*map = larger;
	return true;
}

bool map_set_number(struct map *map, uint64_t key, uintptr_t number)
{
	if (map->count >= map->capacity / 8 * 5 && !grow(map))
		return false;
	struct map_slot *slot = map_probe(map, key);

	map->count += !slot->number;
	*slot = (struct map_slot){ .key = key, .number = number };
	return true;
}

bool map_set_pointer(struct map *map, uint64_t key, void *pointer)
{
	return map_set_number(map, key, (uintptr_t)pointer);
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_number(map, key))
		return;
	size_t mask = map->capacity - 1, hole = (size_t)(map_probe(map, key) - map->slots);

	/* Backward-shift deletion: move up each later entry whose probe would stop at the hole. */
	for (size_t at = (hole + 1) & mask; map->slots[at].number; at = (at + 1) & mask) {
		size_t home = hash_u64(map->slots[at].key) & mask;

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].number = 0;
	map->count--;
}

void map_release(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

struct map_slot *map_next(const struct map *map, size_t index)
{
	for (; index < map->capacity; index++)
		if (map->slots[index].number)
			return &map->slots[index];
	return NULL;
}
