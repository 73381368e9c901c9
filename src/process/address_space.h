/*
 * What one program has mapped, over time. A mapping that is replaced is kept for a while, so a
 * sample that comes late still finds what held when it was taken.
 *
 * `*footprint` is the caller's count of the bytes that mappings take, which is kept up to date.
 */
#pragma once

#include "base/map.h"
#include "binary/binary.h"
#include "process/mapping_tree.h"

typedef VECTOR(struct mapping) mapping_vector;

struct address_space {
	unsigned references;
	uint64_t serial;
	uint64_t forked_at; /* when the inherited mappings begin */
	struct mapping_tree current;
	mapping_vector replaced; /* oldest first */
	uint64_t replaced_at;	 /* the last time that an address changed its meaning */
	uint64_t salt;
};

/* A copy of `parent` that begins at `time`, or an empty space. `serial` is new for each call. */
struct address_space *address_space_new(const struct address_space *parent, uint64_t time,
					uint64_t serial);
void address_space_release(struct address_space *space, size_t *footprint);

/*
 * Maps over whatever was there, and forgets what was replaced before `horizon`. Returns false if
 * memory ran out.
 */
MUST_CHECK bool address_space_map(struct address_space *space, const struct mapping *mapping,
				  uint64_t horizon, size_t *footprint);
/* Valid until the space changes. `space` may be NULL, and so may the result. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
					 uint64_t time);

/* When a mapping of this space began. An inherited one is shared, and holds the parent's time. */
static inline uint64_t address_space_since(const struct address_space *space,
					   const struct mapping *mapping)
{
	return mapping->space_serial == space->serial ? mapping->since : space->forked_at;
}

/*
 * For caches: whatever `address` was once found to be, it is again wherever `address ^ salt` is
 * the same. That needs no search. A failed search must not be cached, as mappings are added.
 */
static inline uint64_t address_space_salt(const struct address_space *space, uint64_t time)
{
	if (unlikely(!space))
		return 0;
	return likely(time >= space->replaced_at) ? space->salt : hash_u64(space->salt ^ time);
}

/* The place of an address in its mapping's binary: see binary_has_file(). */
static inline uint64_t mapping_place(const struct mapping *mapping, uint64_t address)
{
	return binary_has_file(mapping->binary) ? address - mapping->start + mapping->offset
						: address;
}
