/*
 * `record --push`: drains a session into one profile for each interval, and sends it to Pyroscope.
 * Only the main thread calls these. A function that returns false or NULL has printed an error.
 */
#pragma once

#include <ringtap/session.h>

#include "push/request.h"

struct push;

/*
 * Call it with signals blocked, since it starts a thread. The request and session must outlive the
 * result.
 */
struct push *push_open(const struct push_request *request, struct ringtap_session *session);
void push_close(struct push *push);

/* Drains the rings, and ends the interval if it is due. It never waits for the server. */
bool push_drain(struct push *push);
/* Ends the interval now, and sends the samples that wait for names as well. */
bool push_cut(struct push *push);
/*
 * Sends what is left, and prints a summary. Fails if there were profiles and the server accepted
 * none.
 */
bool push_finish(struct push *push, bool quiet);
