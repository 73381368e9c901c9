/*
 * Appending to an output, with one write at a time or several in flight. Only the writer's thread
 * uses it. After a failure it writes no more, so what is there stays sound.
 */
#pragma once

#include "recorder/data_file.h"
#include "recorder/queue.h"

struct disk {
	const struct data_file *output;
	struct queue *queue; /* where blocks go once they are written */
	uint64_t size;	     /* of the file, once all writes are done */
	/* The same file, past the page cache: see disk_append_bulk(). */
	enum {
		DIRECT_UNTRIED,
		DIRECT_OPEN,
		DIRECT_REFUSED
	} direct;
	int direct_fd;
	int failure; /* the first errno */
	struct io_uring *ring;
	uint32_t depth;
	uint32_t in_flight;
};

/* Allows `depth` writes in flight. Returns false, with errno, if io_uring is unavailable. */
MUST_CHECK bool disk_use_io_uring(struct disk *disk, uint32_t depth);
void disk_release(struct disk *disk);

/* Takes over the block. */
void disk_append_block(struct disk *disk, struct block *block);
/*
 * The same for whole 8-aligned records, which it may pad. Filling the page cache is most of what
 * a large file costs, and pushes out the pages of the very programs that are being watched. So
 * once a file is large, its blocks go straight to the device for as long as that keeps up.
 */
void disk_append_bulk(struct disk *disk, struct block *block);
/* For the start of each file. */
void disk_rewind(struct disk *disk);
/* Waits for every write in flight. */
void disk_settle(struct disk *disk);
/* These wait for all writes. disk_confirm() also asks for the failures that NFS keeps until a file
 * is closed. */
void disk_confirm(struct disk *disk);
void disk_append(struct disk *disk, const void *bytes, size_t size);
void disk_overwrite(struct disk *disk, const void *bytes, size_t size, uint64_t offset);
