/* The inside of a binary store: binary.c keeps its binaries, and open_files.c their files. */
#pragma once

#include <pthread.h>

#include "base/intern.h"
#include "binary/binary.h"

struct binary_store {
	pthread_mutex_t lock;
	bool live;
	bool merges_copies;
	struct search search;
	struct log log; /* of a store that reads a recording */
	struct jit_files *jit_files;
	struct arena memory;

	struct intern_table keys;
	VECTOR(struct binary *) by_key;
	VECTOR(struct binary *) binaries; /* by index; NULL where one was forgotten */
	size_t first_gap;		  /* no index below this is free */
	struct map by_stamp;	/* of a live store: a file's stamp and path -> its binary */
	struct map by_build_id; /* a hash of one -> the first of its twins */
	struct intern_table expected_paths;
	VECTOR(struct build_id) expected_ids;
	struct build_id low_vdso; /* of a live store: that of 32-bit processes, once one is read */

	VECTOR(struct binary *) open;
	size_t open_limit; /* 0 until descriptors have run short */
	uint64_t uses;
	uint64_t round;
	size_t detached_size; /* of the files that were copied into memory, in bytes */
	struct shortage shortage;
	bool told_of_descriptors;
	bool holds_warnings;
};

/* These are called under the lock. The first takes over `image`; without one, errno says why. */
void open_files_add(struct binary_store *store, struct binary *binary, struct image *image);
/* Closes the file at that position of `open`, which the last one then takes. */
void open_files_close(struct binary_store *store, size_t position);
