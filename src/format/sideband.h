/* Sideband: the records that say which threads there are, and what they have mapped. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "format/records.h"

enum sideband_kind {
	SIDEBAND_FORK,
	SIDEBAND_COMM,
	SIDEBAND_MAPPING,
	SIDEBAND_EXIT
};

struct sideband {
	enum sideband_kind kind;
	uint64_t time;
	int32_t pid; /* -1 for the kernel's mappings */
	int32_t tid;
	const char *name; /* of the thread, or of what was mapped */

	/* Forks and exits. */
	int32_t parent_pid;
	int32_t parent_tid;
	/* A new name came with exec(), or a fork is made up: nothing mapped before carries over. */
	bool starts_afresh;

	/* Mappings. */
	bool in_kernel;
	bool is_data;
	/* One function that the kernel has made, such as a BPF program, or has taken away again. */
	bool is_function;
	bool is_withdrawn;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	struct build_id build_id;
	uint32_t device_major; /* these three are stored only without a build id */
	uint32_t device_minor;
	uint64_t inode;
	uint64_t generation; /* this and the next two are decoded, and never encoded */
	uint32_t protection;
	uint32_t flags;
	uint32_t edition; /* see binary/edition.h; only ringtap's files have it */
	uint64_t date;	  /* `time` in nanoseconds since 1970, while recording; otherwise 0 */
};

/* Gets a description that is valid during the call. Returns false to stop. */
typedef bool sideband_fn(void *context, const struct sideband *sideband);

/* Returns false for a record of another type, or a damaged one. `name` points into the record. */
MUST_CHECK bool sideband_decode(const struct perf_event_header *record, uint64_t time,
				struct sideband *sideband);
/* Appends the record that the kernel would have written. */
void sideband_encode(const struct sideband *sideband, const struct layout *layout,
		     struct buffer *buffer);
