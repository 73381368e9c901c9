/*
 * Overwrite rings: mapped read-only and written backward, so the newest record lies at the head
 * and older ones above it, until they are overwritten.
 */
#pragma once

#include "ring/ring.h"

/* The kernel counts the records that it drops during a pause as lost. */
MUST_CHECK struct ringtap_error *overwrite_pause(int fd, bool paused);
/*
 * Pausing does not wait for a write in progress, which overwrites the oldest records before it
 * moves the head. This waits for such writes on every CPU.
 */
void overwrite_await_writers(void);

/*
 * Starts a batch of the whole records that are new since the last batch. Its start becomes the next
 * batch's tail.
 */
size_t overwrite_begin(struct ringtap_ring *ring);

/*
 * Copies the whole records that are new since the last snapshot, oldest first, to the end of
 * `room`, which is as large as the ring. No write may be in progress.
 */
struct ringtap_span overwrite_snapshot(struct ringtap_ring *ring, unsigned char *room);
