/* The thread that takes blocks from the queue, compresses them, and keeps a sound file of them. */
#pragma once

#include <stdatomic.h>
#include <zstd.h>

#include "format/framing.h"
#include "recorder/disk.h"
#include "symbol/locations.h"

/* What it takes to end a file. The writer frees it. */
struct ending {
	VECTOR(struct locations *) locations; /* of all its samples */
	bool is_last;
};

void ending_free(struct ending *ending);

struct writer {
	/*
	 * Set before it starts. From then until it is joined, only the queue is for others to use.
	 */
	struct queue queue;
	struct data_file output;
	struct metadata metadata;
	struct buffer preamble; /* records that each file starts with */
	struct binary_store *binaries;
	uint32_t trusted_user; /* see struct dwarf_budget */
	bool rotates;
	ZSTD_CCtx *packer; /* or NULL */
	struct disk disk;

	pthread_t thread;
	bool is_running;
	uint64_t file_began; /* by CLOCK_MONOTONIC */
	struct framing framing;
	struct file_header committed; /* its data is empty until the first checkpoint */
	VECTOR(struct file_section) traces;
	uint64_t heading; /* where the body of the chapter's lies; a file's first has none */

	/* For any thread. */
	_Atomic(struct ringtap_error *) error;
	atomic_uint_least64_t file_size;
	atomic_uint_least64_t earlier_size; /* of the files before */
	atomic_uint files_ended;
	pthread_mutex_t lock;
	VECTOR(char *) finished; /* under the lock: rotated files not yet given to the caller */
};

/* Writes the start of the first file, on the calling thread. */
MUST_CHECK struct ringtap_error *writer_begin_file(struct writer *writer);
MUST_CHECK struct ringtap_error *writer_start(struct writer *writer);
/* Waits until all that was submitted is written. */
void writer_join(struct writer *writer);
/* The first failure, once. After one, the writer discards whatever it is given. */
MUST_CHECK struct ringtap_error *writer_error(struct writer *writer);
/* The path of the next finished file, to be freed; or NULL. */
char *writer_finished_file(struct writer *writer);
void writer_release(struct writer *writer);
