/*
 * `record --push`: a session drained into one profile for each interval, which goes to Pyroscope.
 * Only the main thread calls these. A function that returns false or NULL has said why.
 */
#pragma once

#include <ringtap/session.h>

#include "push/request.h"

struct push;

/* Call it with signals blocked, since it starts a thread. The request and session outlive it. */
struct push *push_open(const struct push_request *request, struct ringtap_session *session);
void push_close(struct push *push);

/* Takes what the rings hold, and ends the interval if it is time. It never waits for the server. */
bool push_drain(struct push *push);
/* Ends the interval now, and sends the samples that wait for names as well. */
bool push_cut(struct push *push);
/* Sends what is left, and sums up. It fails if there were profiles and the server took none. */
bool push_finish(struct push *push, bool quiet);
