/* Distinct strings of bytes, numbered in the order of their first use. It needs no GIL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct label {
	void *bytes; /* aligned for any type */
	size_t size;
	uint64_t hash;
};

/* All zeros is empty. */
struct labels {
	struct label *items;
	uint32_t count;
	uint32_t *slots; /* each is 0, or a label's number plus 1 */
	size_t slot_count;
	uint32_t latest;
};

/* The number of a label, which is copied if it is new; or -1 if memory ran out. */
int32_t labels_number(struct labels *labels, const void *bytes, size_t size);
void labels_release(struct labels *labels);
