/*
 * The code that samples have met in one process.
 *
 * Closures are young, and move often. Bytecode and machine code move or die only in a full
 * collection, so they are the keys. An entry serves the samples that were taken before it was last
 * checked. A later sample has it checked again, by one system call.
 */
#pragma once

#include "runtime/joined_callers.h"
#include "runtime/v8/v8_code.h"

struct v8_cache {
	struct v8_heap heap;
	struct map scripts;
	struct map codes;    /* by their object */
	struct map streams;  /* the object that an address has last lain in */
	struct map barren;   /* until when a mapping is taken for WebAssembly's, by its start */
	struct map returns;  /* addresses at which frames have proved to be the interpreter's */
	struct buffer sizes; /* of bytecode's operations */
	bool has_sought_sizes;
	struct joined_callers callers;
};

/* What a sample says of a frame. */
struct v8_sighting {
	uint64_t time;
	uint64_t closure; /* or 0 */
};

/* Between samples: renews the allowance for reading, and empties a cache that is too large. */
void v8_cache_renew(struct v8_cache *cache);
/* These give NULL if it cannot be confirmed. The result lasts until the next call for that kind. */
struct v8_code *v8_cache_bytecode(struct v8_cache *cache, uint64_t bytecode,
				  struct v8_sighting sighting);
struct v8_code *v8_cache_machine_code(struct v8_cache *cache, uint64_t address, uint64_t floor,
				      struct v8_sighting sighting);
/* Sets a number in one of the cache's maps. */
void v8_cache_note(struct v8_cache *cache, struct map *map, uint64_t key, uint64_t number);
void v8_cache_release(struct v8_cache *cache);
