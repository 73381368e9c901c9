/*
 * A thread that posts profiles within Pyroscope's rate limit, and retries after server errors. Its
 * queue is bounded, and drops the oldest profile when full. Only one other thread may call these.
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

/* Prints an error if it returns NULL. */
struct push_sender *push_sender_start(const struct push_request *request);
/* Takes over the parcel, and never waits for the server. */
void push_sender_add(struct push_sender *sender, struct push_parcel parcel);
/* Gives the queue a few seconds to empty, drops the rest, and frees the sender. */
struct push_totals push_sender_finish(struct push_sender *sender);
