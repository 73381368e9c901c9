/* The events of a session, and their descriptors: one for each event, task and station. */
#pragma once

#include "event/ring_set.h"
#include "format/records.h"

struct descriptor {
	int fd;
	int task;
	const struct station *station;
	uint64_t id;
	bool is_redundant;	 /* another descriptor covers it, so ignore its counts and losses */
	bool stands_for_package; /* it reads the counter that its package's CPUs share */
};

struct open_event {
	struct event_spec spec; /* its attr is what the kernel gets */
	enum ring_role role;
	bool is_paused;	     /* explicitly, so it does not start with the others */
	bool is_running;     /* so descriptors opened later start at once */
	bool is_settled;     /* it has opened once, so its attr is final */
	bool is_optional;    /* if the PMU lacks it, it is skipped and marked as unsupported */
	bool is_dispensable; /* likewise if the kernel refuses it for any reason */
	bool is_unsupported;
	struct layout layout;
	uint64_t first_id;
	VECTOR(struct descriptor) descriptors;
	uint64_t lost_by_closed; /* the lost counts of descriptors that have been closed */
};

/* All zeros is empty. */
struct event_set {
	VECTOR(struct open_event) events;
	bool waits_for_exec; /* events that are not paused are enabled by exec() */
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
/* Closes all descriptors of a station, or of a task. Their losses stay counted. */
void event_set_close(struct event_set *set, const struct station *station);
void event_set_close_task(struct event_set *set, int task);

/* The descriptors that were opened last are enabled last, and disabled first. */
MUST_CHECK struct ringtap_error *open_event_enable(struct open_event *event, bool enabled);
/* Makes one of its descriptors agree with `is_running`. */
MUST_CHECK struct ringtap_error *open_event_switch(const struct open_event *event, size_t index);
/*
 * Gets the number of the event's records that the kernel lost. Returns false if the kernel does not
 * report it.
 */
bool open_event_lost(const struct open_event *event, uint64_t *lost);
/* What its open descriptors have counted. 0 if it is read with its group. */
uint64_t open_event_count(const struct open_event *event);
