/*
 * Following threads and mappings. The tracker drains the sideband rings into the process table,
 * and fills in from /proc what they cannot tell. Its records then wait, in time order, for the
 * first reader to merge them with the samples.
 */
#pragma once

#include "capture/merge.h"
#include "capture/unfollowed.h"
#include "process/proc.h"
#include "process/process_table.h"

struct ringtap_session;

struct tracker {
	struct merge merge;
	struct buffer waiting;
	uint64_t latest; /* the time of the last record that it took */
	uint64_t lost;	 /* as the rings have reported */
	bool has_gap;	 /* something was lost since /proc was last read */
	uint64_t last_repair;
	bool is_triggered;
	struct unfollowed unfollowed;
	struct map strangers; /* processes that were looked up because a sample came from them */
};

/* These return false if memory ran out. */
MUST_CHECK bool tracker_describe_kernel(struct ringtap_session *session);
MUST_CHECK bool tracker_describe_target(struct ringtap_session *session);
/*
 * A process joins a cgroup without any sideband. This finds those in the open batches of samples.
 */
MUST_CHECK bool tracker_describe_newcomers(struct ringtap_session *session);
/* For any other process that a reader has found to be unknown. */
MUST_CHECK bool tracker_describe_stranger(struct ringtap_session *session, int32_t pid);
/* Takes all records up to the horizon from the sideband rings. */
MUST_CHECK bool tracker_collect(struct ringtap_session *session, uint64_t horizon);
/* Reads /proc again for every living process, if sideband has been lost. */
MUST_CHECK bool tracker_repair(struct ringtap_session *session, uint64_t now);

/* Forgets the first bytes of `waiting`, which have been delivered. */
void tracker_consume(struct tracker *tracker, size_t size);
void tracker_release(struct tracker *tracker);
