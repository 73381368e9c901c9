/* Reference-counted buffers that a file's records are read into. Unreferenced chunks are reused. */
#pragma once

#include "base/base.h"

/* Room for several of the largest records, and small enough to stay in a core's cache. */
enum {
	CHUNK_SIZE = 256 * 1024
};

struct chunk_pool {
	struct chunk *spare;
	size_t in_use;
};

struct chunk {
	struct chunk_pool *pool;
	struct chunk *next_spare;
	size_t references;
	unsigned char bytes[CHUNK_SIZE];
};

/* A chunk with one reference, or NULL if memory ran out. */
struct chunk *chunk_new(struct chunk_pool *pool);
/* Frees the chunks that are not in use. */
void chunk_pool_release(struct chunk_pool *pool);

static inline void chunk_release(struct chunk *chunk)
{
	if (chunk && unlikely(!--chunk->references)) {
		chunk->next_spare = chunk->pool->spare;
		chunk->pool->spare = chunk;
		chunk->pool->in_use--;
	}
}

/* A FIFO of bytes, whose contents are always contiguous. */
struct backlog {
	struct chunk *chunk;
	size_t start;
	size_t end;
};

static inline size_t backlog_size(const struct backlog *backlog)
{
	return backlog->end - backlog->start;
}

static inline unsigned char *backlog_front(const struct backlog *backlog)
{
	return backlog->chunk->bytes + backlog->start;
}

/*
 * Makes room for a record of any size that starts at the front. Returns where to append, or NULL if
 * memory ran out. The caller adds the number of appended bytes to `end`.
 */
unsigned char *backlog_room(struct backlog *backlog, struct chunk_pool *pool, size_t *room);
