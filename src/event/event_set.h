/* The events of a session, and their descriptors: one for each event, task and station. */
#pragma once

#include "event/ring_set.h"
#include "format/records.h"

struct descriptor {
	int fd;
	int task;
	const struct station *station;
	uint64_t id;
	bool is_redundant; /* another sees all that it does, so its counts and losses are none */
	bool stands_for_package; /* whose CPUs share a counter */
};

struct open_event {
	struct event_spec spec; /* its attr is what the kernel gets */
	enum ring_role role;
	bool is_paused;	  /* on purpose: it is not to begin with the others */
	bool is_running;  /* so further descriptors begin at once */
	bool is_settled;  /* it has opened once, so its attr changes no more */
	bool is_optional; /* it is left out if the PMU lacks it, and then: */
	bool is_unsupported;
	struct layout layout;
	uint64_t first_id;
	VECTOR(struct descriptor) descriptors;
	uint64_t lost_by_closed; /* descriptors */
};

/* All zeros is empty. */
struct event_set {
	VECTOR(struct open_event) events;
	bool waits_for_exec; /* events that are not paused begin by themselves, at exec() */
};

/* Adds a copy of the spec. Returns NULL if memory ran out; any addition moves the events. */
struct open_event *event_set_add(struct event_set *set, const struct event_spec *spec,
				 enum ring_role role);
void event_set_release(struct event_set *set);

/*
 * Opens every event for one task at one station. Sets `*is_gone` if the thread has exited or the
 * CPU is offline, which is no error. Without `rings`, the events only count.
 */
MUST_CHECK struct ringtap_error *event_set_open(struct event_set *set, struct ring_set *rings,
						struct station *station, struct scope scope,
						bool *is_gone);
/* Closes all that feed a station. Their losses stay counted. */
void event_set_close(struct event_set *set, const struct station *station);

MUST_CHECK struct ringtap_error *open_event_enable(struct open_event *event, bool enabled);
/* How many of its records the kernel could not store, if the kernel says. Otherwise false. */
bool open_event_lost(const struct open_event *event, uint64_t *lost);
