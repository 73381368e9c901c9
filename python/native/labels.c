#include "labels.h"

#include <stdlib.h>
#include <string.h>

enum {
	FIRST_SLOT_COUNT = 64
};

static uint64_t hash_of(const unsigned char *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		if (size - at >= sizeof(word))
			memcpy(&word, bytes + at, sizeof(word));
		else
			memcpy(&word, bytes + at, size - at);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	return hash;
}

static bool holds(const struct label *label, const void *bytes, size_t size)
{
	return label->size == size && !memcmp(label->bytes, bytes, size);
}

/* The slot of that label, or the empty one where it belongs. */
static uint32_t *find_slot(const struct labels *labels, const struct label *wanted)
{
	for (size_t i = wanted->hash;; i++) {
		uint32_t *slot = &labels->slots[i & (labels->slot_count - 1)];

		if (!*slot || (labels->items[*slot - 1].hash == wanted->hash &&
			       holds(&labels->items[*slot - 1], wanted->bytes, wanted->size)))
			return slot;
	}
}

/* There is an item for every two slots, so a search always ends. */
static bool grow(struct labels *labels)
{
	const size_t slot_count = labels->slot_count ? 2 * labels->slot_count : FIRST_SLOT_COUNT;
	struct label *items = slot_count > INT32_MAX
				      ? NULL
				      : reallocarray(labels->items, slot_count / 2, sizeof(*items));

	if (!items)
		return false;
	labels->items = items;
	uint32_t *slots = calloc(slot_count, sizeof(*slots));

	if (!slots)
		return false;
	free(labels->slots);
	labels->slots = slots;
	labels->slot_count = slot_count;
	for (uint32_t i = 0; i < labels->count; i++)
		*find_slot(labels, &items[i]) = i + 1;
	return true;
}

int32_t labels_number(struct labels *labels, const void *bytes, size_t size)
{
	if (labels->count && holds(&labels->items[labels->latest], bytes, size))
		return (int32_t)labels->latest;
	if (labels->count == labels->slot_count / 2 && !grow(labels))
		return -1;
	struct label label = { (void *)bytes, size, hash_of(bytes, size) };
	uint32_t *slot = find_slot(labels, &label);

	if (!*slot) {
		if (!(label.bytes = malloc(size ?: 1)))
			return -1;
		memcpy(label.bytes, bytes, size);
		labels->items[labels->count++] = label;
		*slot = labels->count;
	}
	labels->latest = *slot - 1;
	return (int32_t)labels->latest;
}

void labels_release(struct labels *labels)
{
	for (uint32_t i = 0; i < labels->count; i++)
		free(labels->items[i].bytes);
	free(labels->items);
	free(labels->slots);
}
