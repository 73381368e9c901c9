/*
 * A tap is the kernel's side of a session: the events that are open on a target, and the rings that
 * they write to. It knows nothing of what the records mean.
 */
#pragma once

#include "capture/unfollowed.h"
#include "event/event_set.h"
#include "event/sampling.h"
#include "event/trace_clock.h"
#include "event/wake_ups.h"
#include "target/target.h"

/* An idle event on a CPU. Its clock stops if the CPU goes away. */
struct witness {
	int fd;
	uint64_t time_enabled;
};

/* Where the events are open: see attach.h. */
struct attachment {
	struct map attached; /* the threads that have descriptors of their own */
	struct map closed;   /* the threads that refused them */
	size_t ended; /* number of the sideband's descriptors, from the first, that have hung up */
	/* A thread that started while we attached may have inherited events as well as its own. */
	bool may_count_twice;
	unsigned switches_owed;
	size_t switched;   /* descriptors, in the repeat that is under way */
	id_list adopted;   /* the threads that were attached to after they gained privileges */
	bool has_reopened; /* some events were opened late, and have ids that no file lists */
	VECTOR(struct witness) witnesses; /* by station */
};

struct tap {
	struct log log;
	struct target target;
	struct sampling sampling;
	int64_t clock_offset;		/* of this time namespace from the kernel's own */
	struct trace_clock trace_clock; /* open if it is the session's clock */

	/*
	 * The event that carries the sideband, those that were asked for, and any others of ours.
	 */
	struct event_set set;
	size_t event_count;	 /* number of events that were asked for */
	struct map events_by_id; /* id -> index in `set` + 1 */
	struct ring_set rings;
	struct attachment attachment;
	struct unfollowed unfollowed;

	/* Indexes in `set`, or 0 if there is no such event. */
	size_t switch_event;
	size_t wake_up_event;
	struct wake_ups wake_ups;

	bool has_switches;
	bool times_waits;     /* the last event that was asked for gives the stacks of waits */
	bool has_tracepoints; /* among the events that were asked for */
	bool keeps_raw_stacks;
	bool follows_data; /* mappings of data are recorded too */
	bool is_per_thread;
	bool overwrites;
	bool only_overwrites; /* so no sideband is needed until a snapshot */
	bool needs_no_work;   /* samples are kept as they are */
	bool is_stopped;
};

enum {
	SIDEBAND_EVENT = 0,
	FIRST_EVENT = 1
};

/* One of the events that were asked for. */
static inline struct open_event *tap_event(const struct tap *tap, size_t index)
{
	return &tap->set.events.items[FIRST_EVENT + index];
}

/* Every record of every ring has its thread, time and id where this layout says. */
static inline const struct layout *tap_layout(const struct tap *tap)
{
	return &tap->set.events.items[SIDEBAND_EVENT].layout;
}

/* Sets `clock_offset`, once the clock is chosen. */
void tap_find_clock_offset(struct tap *tap);
/* The time that the kernel would stamp on a record now. */
uint64_t tap_now(const struct tap *tap);
/* The same, for those who do not know a tap. */
uint64_t tap_clock(const void *tap);
/* Makes the ids of all descriptors known. Returns false if memory ran out. */
MUST_CHECK bool tap_index_events(struct tap *tap);
/* Adds the losses that the events have counted. Returns false if the kernel does not count them. */
bool tap_count_losses(const struct tap *tap, uint64_t *samples, uint64_t *sideband);
/*
 * Whether switch records, or a tracepoint's samples, have been lost since `*known` were. It updates
 * that number.
 */
bool tap_has_lost_pairs(const struct tap *tap, uint64_t *known);
/* Disables every event for good. */
MUST_CHECK struct ringtap_error *tap_stop(struct tap *tap);
void tap_release(struct tap *tap);
