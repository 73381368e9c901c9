/*
 * Following threads and mappings. The tracker drains the sideband rings into the process table,
 * and fills in from /proc what they cannot tell. Its records then wait in the outbox for
 * the first reader to merge them with the samples.
 */
#pragma once

#include "capture/merge.h"
#include "capture/moved_text.h"
#include "capture/tap.h"
#include "process/proc.h"
#include "process/process_table.h"

struct tracker {
	struct tap *tap;
	struct binary_store *binaries;
	struct process_table processes;
	struct moved_text moved_text;
	struct merge merge;
	struct buffer outbox;
	uint64_t horizon; /* all records up to this time have been delivered */
	uint64_t latest;  /* the time of the last record that it took */
	uint64_t lost;	  /* as the rings have reported */
	bool has_gap;	  /* something was lost since /proc was last read */
	uint64_t last_repair;
	uint64_t exits;
	bool is_triggered;
	struct map strangers; /* processes that were looked up because a sample came from them */
};

/* Describes the kernel and the target as they are. All of these return false if memory ran out. */
MUST_CHECK bool tracker_open(struct tracker *tracker, struct tap *tap);
/*
 * A process joins a cgroup without any sideband. This finds those in the open batches of samples.
 */
MUST_CHECK bool tracker_describe_newcomers(struct tracker *tracker);
/* For any other process that a reader has found to be unknown. */
MUST_CHECK bool tracker_describe_stranger(struct tracker *tracker, int32_t pid);
/* Takes all records up to the horizon from the sideband rings. */
MUST_CHECK bool tracker_collect(struct tracker *tracker, uint64_t horizon);
/* Reads /proc again for every living process, if sideband has been lost. */
MUST_CHECK bool tracker_repair(struct tracker *tracker, uint64_t now);

/* Forgets the first bytes of `outbox`, which have been delivered. */
void tracker_consume(struct tracker *tracker, size_t size);
void tracker_release(struct tracker *tracker);
