/*
 * A thread that posts profiles at Pyroscope's rate, and tries again while the server is in trouble.
 * Its queue is bounded: the oldest profile makes way. One other thread calls these.
 */
#pragma once

#include "push/http.h"

struct push_count {
	uint64_t profiles;
	uint64_t samples;
};

struct push_totals {
	struct push_count sent;
	struct push_count dropped;
};

struct push_sender;

/* NULL comes with a message. */
struct push_sender *push_sender_start(const struct push_request *request);
/* Takes over the parcel, and never waits for the server. */
void push_sender_add(struct push_sender *sender, struct push_parcel parcel);
/* Gives the queue a few seconds to empty, drops the rest, and frees the sender. */
struct push_totals push_sender_finish(struct push_sender *sender);
