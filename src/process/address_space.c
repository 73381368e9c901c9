#include "process/address_space.h"

/* A program that loads and unloads without end must not make every search slow. */
enum {
	REPLACED_LIMIT = 4096
};

struct address_space *address_space_new(const struct address_space *parent, uint64_t time,
					uint64_t serial)
{
	struct address_space *space = calloc(1, sizeof(*space));

	if (!space)
		return NULL;
	space->references = 1;
	space->salt = hash_u64(hash_u64(serial) + 1);
	space->serial = serial;
	space->forked_at = time;
	if (parent)
		space->current = mapping_tree_copy(&parent->current);
	return space;
}

void address_space_release(struct address_space *space, size_t *footprint)
{
	if (!space || --space->references)
		return;
	mapping_tree_release(&space->current, footprint);
	*footprint -= space->replaced.capacity * sizeof(struct mapping);
	vector_release(&space->replaced);
	free(space);
}

static bool mean_the_same(const struct mapping *a, const struct mapping *b)
{
	return a->binary == b->binary && mapping_place(a, a->start) == mapping_place(b, a->start);
}

static void forget_replaced(struct address_space *space, uint64_t horizon)
{
	mapping_vector *replaced = &space->replaced;
	size_t old = replaced->count >= REPLACED_LIMIT ? REPLACED_LIMIT / 2 : 0;

	while (old < replaced->count && replaced->items[old].until < horizon)
		old++;
	if (!old)
		return;
	replaced->count -= old;
	memmove(replaced->items, replaced->items + old, replaced->count * sizeof(struct mapping));
}

/* Records that `old` was in effect until `new` replaced it. */
static bool retire(struct address_space *space, struct mapping old, const struct mapping *new,
		   size_t *footprint)
{
	const size_t capacity = space->replaced.capacity;

	if (!mean_the_same(&old, new)) {
		space->replaced_at = MAX(space->replaced_at, new->since);
		space->salt = hash_u64(space->salt + 1);
	}
	old.until = new->since;
	if (space->replaced.count >= REPLACED_LIMIT)
		forget_replaced(space, 0);
	if (!vector_push(&space->replaced, old))
		return false;
	*footprint += (space->replaced.capacity - capacity) * sizeof(old);
	return true;
}

/* Removes the part of `old` that `new` covers. What sticks out at either side stays. */
static bool cut_out(struct address_space *space, struct mapping old, const struct mapping *new,
		    size_t *footprint)
{
	struct mapping below = old, above = old;

	below.end = new->start;
	above.start = new->end;
	above.offset += new->end - old.start;
	return retire(space, old, new, footprint) &&
	       mapping_tree_remove(&space->current, old.start, footprint) &&
	       (below.start >= below.end ||
		mapping_tree_insert(&space->current, &below, footprint)) &&
	       (above.start >= above.end ||
		mapping_tree_insert(&space->current, &above, footprint));
}

bool address_space_map(struct address_space *space, const struct mapping *mapping, uint64_t horizon,
		       size_t *footprint)
{
	const struct mapping *old = mapping_tree_next(&space->current, mapping->start);
	struct mapping new = *mapping;

	/* A change of protection reports a mapping again, and so does a fresh look at /proc. */
	if (old && old->start <= new.start && old->end >= new.end &&mean_the_same(old, &new))
		return true;

	forget_replaced(space, horizon);
	for (; old && old->start < new.end; old = mapping_tree_next(&space->current, new.start))
		if (!cut_out(space, *old, &new, footprint))
			return false;
	new.space_serial = space->serial;
	return mapping_tree_insert(&space->current, &new, footprint);
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
					 uint64_t time)
{
	const struct mapping *mapping = space ? mapping_tree_next(&space->current, address) : NULL;

	if (!mapping || mapping->start > address)
		return NULL;
	if (likely(address_space_since(space, mapping) <= time))
		return mapping;

	for (size_t i = space->replaced.count; i-- > 0;) {
		const struct mapping *old = &space->replaced.items[i];

		if (address >= old->start && address < old->end &&
		    time >= address_space_since(space, old) && time < old->until)
			return old;
	}
	return NULL;
}
