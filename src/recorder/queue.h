/*
 * The bounded queue between the rings and the disk. Readers fill blocks and the writer empties
 * them. When few are left, samples are refused before anything else. Any thread may use it.
 */
#pragma once

#include <pthread.h>

#include "base/base.h"

enum {
	BLOCK_SIZE = 512 * 1024
};

/* How much a block is needed. */
enum need {
	NEED_SAMPLES,
	NEED_SIDEBAND,
	NEED_PATIENT,  /* wait for one: no ring is filling meanwhile */
	NEED_ABSOLUTE, /* beyond the bound, for the few that the file's own structure takes */
};

struct block {
	struct block *next;
	unsigned char *bytes;
	size_t size;
	size_t capacity;
	int node;

	bool is_reserve; /* it would have been refused for samples */
	bool is_trace;	 /* one AUXTRACE record with its payload, which is never compressed */
	bool ends_round;
	bool is_checkpoint;	 /* the file is brought up to date after it */
	struct ending *ending;	 /* the file ends after this block: see writer.h */
	struct chapter *chapter; /* likewise a chapter: see chapters.h */
	uint64_t offset;	 /* in the file, while it is being written */
};

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t filled;
	pthread_cond_t emptied;
	struct block *first;
	struct block *last;
	struct block *spare;
	size_t limit;  /* bytes */
	size_t in_use; /* likewise */
	size_t waiting;
	bool is_closed;
};

void queue_init(struct queue *queue, size_t limit);
void queue_release(struct queue *queue);

/* An empty block of at least BLOCK_SIZE, in that node's memory unless it is -1. Or NULL. */
struct block *queue_take(struct queue *queue, size_t capacity, int node, enum need need);
bool queue_has_room(struct queue *queue, enum need need);
void queue_submit(struct queue *queue, struct block *block);
/* No more will be submitted. */
void queue_close(struct queue *queue);
/* The bytes that have been submitted and not yet fetched. */
size_t queue_waiting(struct queue *queue);

/* For the writer. NULL if there is none and it is not to wait, or the queue is closed. */
struct block *queue_fetch(struct queue *queue, bool wait);
void queue_recycle(struct queue *queue, struct block *block);
