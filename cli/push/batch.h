/* The samples of one interval. They go to the sender in pieces within Pyroscope's limits. */
#pragma once

#include <ringtap/profile.h>

#include "push/sender.h"

struct push_batch {
	struct ringtap_profile *profile; /* NULL while there are no samples */
	uint64_t start;			 /* in nanoseconds since 1970 */
	uint64_t duration;
};

/*
 * Of the profiles in a series that have the same millisecond, Pyroscope keeps only one. A lane
 * gives each of its pieces a distinct millisecond: one lane uses the even ones, and the other the
 * odd.
 */
struct push_lane {
	struct push_sender *sender;
	const struct ringtap_event *event;
	unsigned parity;
	uint64_t next_time;
};

struct ringtap_error *push_batch_add(struct push_batch *batch, const struct ringtap_sample *sample);
/* Empties the batch. Prints an error if it returns false. Send a lane's batches in time order. */
bool push_batch_send(struct push_batch *batch, struct push_lane *lane);
