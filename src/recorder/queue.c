#include "recorder/queue.h"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
	NODE_LIMIT = 1024
};

void queue_init(struct queue *queue, size_t limit)
{
	*queue = (struct queue){ .limit = limit };
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->filled, NULL);
	pthread_cond_init(&queue->emptied, NULL);
}

static struct block *block_new(size_t capacity, int node)
{
	AUTO_FREE struct block *block = calloc(1, sizeof(*block));
	uint64_t nodes[NODE_LIMIT / 64] = { 0 };

	if (!block)
		return NULL;
	block->bytes =
		mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (block->bytes == MAP_FAILED)
		return NULL;
	block->capacity = capacity;
	block->node = node;
	/*
	 * Where binding is not allowed, the reader that first touches it runs on that node anyway.
	 */
	if (node >= 0 && node < NODE_LIMIT) {
		nodes[node / 64] = UINT64_C(1) << node % 64;
		syscall(SYS_mbind, block->bytes, capacity, MPOL_BIND, nodes, NODE_LIMIT + 1, 0);
	}
	return take(block);
}

static void free_blocks(struct block *block)
{
	for (struct block *next; block; block = next) {
		next = block->next;
		munmap(block->bytes, block->capacity);
		free(block);
	}
}

void queue_release(struct queue *queue)
{
	free_blocks(take(queue->first));
	free_blocks(take(queue->spare));
}

static bool has_room(const struct queue *queue, size_t capacity, enum need need)
{
	size_t limit = need == NEED_SIDEBAND ? queue->limit : queue->limit / 4 * 3;

	/* A trace may be larger than the whole queue. It goes when it has the queue to itself. */
	return need == NEED_ABSOLUTE || queue->in_use + capacity <= limit ||
	       (capacity > BLOCK_SIZE && queue->in_use <= limit / 2);
}

/* The most recently used, which is the likeliest to be in a cache. */
static struct block *take_spare(struct queue *queue, int node)
{
	struct block **link = &queue->spare;

	while (*link && (*link)->node != node)
		link = &(*link)->next;
	struct block *block = *link;

	if (block)
		*link = take(block->next);
	return block;
}

struct block *queue_take(struct queue *queue, size_t capacity, int node, enum need need)
{
	struct block *block = NULL;

	capacity = MAX(capacity, BLOCK_SIZE);
	pthread_mutex_lock(&queue->lock);
	while (need == NEED_PATIENT && !has_room(queue, capacity, need))
		pthread_cond_wait(&queue->emptied, &queue->lock);
	if (has_room(queue, capacity, need)) {
		block = capacity == BLOCK_SIZE ? take_spare(queue, node) : NULL;
		if (block || (block = block_new(capacity, node))) {
			block->is_reserve = !has_room(queue, capacity, NEED_SAMPLES);
			queue->in_use += capacity;
		}
	}
	pthread_mutex_unlock(&queue->lock);
	return block;
}

bool queue_has_room(struct queue *queue, enum need need)
{
	pthread_mutex_lock(&queue->lock);
	bool result = has_room(queue, BLOCK_SIZE, need);

	pthread_mutex_unlock(&queue->lock);
	return result;
}

void queue_submit(struct queue *queue, struct block *block)
{
	pthread_mutex_lock(&queue->lock);
	*(queue->first ? &queue->last->next : &queue->first) = block;
	queue->last = block;
	queue->waiting += block->size;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->filled);
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->is_closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->filled);
}

size_t queue_waiting(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	size_t waiting = queue->waiting;

	pthread_mutex_unlock(&queue->lock);
	return waiting;
}

struct block *queue_fetch(struct queue *queue, bool wait)
{
	pthread_mutex_lock(&queue->lock);
	while (wait && !queue->first && !queue->is_closed)
		pthread_cond_wait(&queue->filled, &queue->lock);
	struct block *block = queue->first;

	if (block) {
		queue->first = take(block->next);
		queue->waiting -= block->size;
	}
	pthread_mutex_unlock(&queue->lock);
	return block;
}

void queue_recycle(struct queue *queue, struct block *block)
{
	*block = (struct block){ .bytes = block->bytes,
				 .capacity = block->capacity,
				 .node = block->node };
	pthread_mutex_lock(&queue->lock);
	queue->in_use -= block->capacity;
	if (block->capacity == BLOCK_SIZE) {
		block->next = queue->spare;
		queue->spare = take(block);
	}
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->emptied);
	free_blocks(block);
}
