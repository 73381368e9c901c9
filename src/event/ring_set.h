/*
 * The rings of a session. A station is one CPU or one thread, and has a ring for each role that
 * some event needs.
 *
 * Each ring belongs to an idle event, and the real events are redirected into it. So rings can be
 * sized and mapped before the events that depend on their size are opened, and a CPU's rings
 * outlive any thread that writes to them.
 */
#pragma once

#include "event/open.h"
#include "ring/aux.h"

enum ring_role {
	RING_SAMPLES,
	RING_SIDEBAND,
	RING_OVERWRITE,
	RING_AUX, /* the exception: an AUX area must belong to the event that fills it */
	RING_ROLES,
};

struct station {
	int cpu; /* -1 for a thread's station */
	int tid; /* -1 for a CPU's station */
	int fds[RING_ROLES];
	struct ringtap_ring *rings[RING_ROLES];
	struct ringtap_aux aux;
	bool hung_up;
};

/* Set the first group of fields, and leave the rest zero. */
struct ring_set {
	int poller; /* the caller's epoll descriptor; an entry's data is its station */
	struct perf_event_attr owner;
	size_t pages[RING_ROLES]; /* 0 for a role that no event has */
	size_t least_pages;	  /* sample rings may shrink to this */
	size_t aux_pages;
	bool aux_snapshots;

	VECTOR(struct station *) stations;
};

/* Adds a station that has no rings yet. Returns false if memory ran out. */
MUST_CHECK bool ring_set_add(struct ring_set *set, int cpu, int tid);
/* Maps every station's rings, and lowers `pages` until they fit the limit on locked memory. */
MUST_CHECK struct ringtap_error *ring_set_map(struct ring_set *set);
/* Directs an event's records into the station's ring for that role. */
MUST_CHECK struct ringtap_error *ring_set_connect(struct ring_set *set, struct station *station,
						  enum ring_role role, int fd);
/* Stops polling those of a station's rings that have hung up. */
void ring_set_mute(struct ring_set *set, struct station *station);
/* Unmaps a station's rings. */
void ring_set_vacate(struct ring_set *set, struct station *station);
void ring_set_release(struct ring_set *set);
