/* The samples of one interval, on their way to the sender in pieces that Pyroscope takes. */
#pragma once

#include <ringtap/profile.h>

#include "push/sender.h"

struct push_batch {
	struct ringtap_profile *profile; /* NULL while there are no samples */
	uint64_t start;			 /* in nanoseconds since 1970 */
	uint64_t duration;
};

/*
 * Pyroscope keeps only one of a series' profiles that have the same millisecond. A lane gives each
 * of its pieces a millisecond of its own: one lane the even ones, and the other the odd.
 */
struct push_lane {
	struct push_sender *sender;
	const struct ringtap_event *event;
	unsigned parity;
	uint64_t next_time;
};

struct ringtap_error *push_batch_add(struct push_batch *batch, const struct ringtap_sample *sample);
/* Leaves the batch empty. False comes with a message. A lane's batches go in order of time. */
bool push_batch_send(struct push_batch *batch, struct push_lane *lane);
