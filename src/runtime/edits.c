#include "runtime/edits.h"

void edits_begin(struct runtime_edits *edits, uint32_t walked)
{
	edits->copied = edits->count = edits->walked = 0;
	edits->old_walked = walked;
	edits->has_overflowed = false;
}

/* A managed frame has the pointers of the native one that it stands in. */
static void add(struct runtime_edits *edits, const struct walk *walk, uint32_t index,
		uint64_t address)
{
	edits->has_overflowed |= edits->count >= walk->limit;
	if (edits->has_overflowed)
		return;
	edits->stack_pointers[edits->count] = walk->stack_pointers[index];
	edits->frame_pointers[edits->count] = walk->frame_pointers[index];
	if (index < edits->old_walked)
		edits->walked = edits->count + 1;
	edits->addresses[edits->count++] = address;
}

static void copy_up_to(struct runtime_edits *edits, const struct walk *walk, uint32_t index)
{
	for (; edits->copied < index; edits->copied++)
		add(edits, walk, edits->copied, walk->addresses[edits->copied]);
}

bool edits_replace(struct runtime_edits *edits, const struct walk *walk, uint32_t index,
		   const uint64_t *addresses, size_t count)
{
	bool has_all = true;

	if (index < edits->copied || index >= walk->count)
		return false;
	copy_up_to(edits, walk, index);
	edits->copied++;
	for (size_t i = 0; i < count; i++) {
		has_all &= addresses[i] != 0;
		if (addresses[i])
			add(edits, walk, index, addresses[i]);
	}
	return has_all;
}

uint32_t edits_apply(struct runtime_edits *edits, struct walk *walk)
{
	if (!edits->copied)
		return edits->old_walked;
	copy_up_to(edits, walk, walk->count);
	memcpy(walk->addresses, edits->addresses, edits->count * sizeof(uint64_t));
	memcpy(walk->stack_pointers, edits->stack_pointers, edits->count * sizeof(uint64_t));
	memcpy(walk->frame_pointers, edits->frame_pointers, edits->count * sizeof(uint64_t));
	walk->count = edits->count;
	walk->is_plain = false;
	return edits->walked;
}
