/* One pass over a session's rings. */
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "capture/attach.h"
#include "capture/session.h"

/*
 * A record gets its time before it is written, so a very young one may yet be undercut by one on
 * another CPU. It waits for the next pass, unless its ring needs the room.
 */
#define SETTLING_TIME (200 * MICROSECOND)
#define HOLDING_TIME (300 * MILLISECOND)
/* Threads that have exited stay known for samples that are this late. */
#define HISTORY_TIME SECOND
/* Number of exits and renames to remember for overwrite rings, whose samples have any age. */
enum {
	OVERWRITE_HISTORY = 16384
};

/* Which timers have gone off. */
struct alarms {
	bool ticker;
	bool join_timer;
};

/* Clears the wake-ups. */
static struct alarms acknowledge(struct ringtap_session *session)
{
	struct epoll_event ready[64];
	struct alarms alarms = { 0 };
	uint64_t ticks;

	for (int i = epoll_wait(session->pacing.poller, ready, COUNT_OF(ready), 0); i-- > 0;) {
		struct station *station = ready[i].data.ptr;

		if (!station)
			alarms.ticker = read(session->pacing.ticker, &ticks, sizeof(ticks)) > 0;
		else if (ready[i].data.ptr == &session->pacing.join_timer)
			alarms.join_timer = true;
		else if (ready[i].events & EPOLLHUP)
			station->hung_up = true;
	}
	return alarms;
}

/* Setting the timer also clears its wake-up. */
static void set_join_timer(struct ringtap_session *session, bool has_gone_off)
{
	if (!session->pool_settings.joiner || (session->pacing.join_timer_runs && !has_gone_off))
		return;
	const struct itimerspec delay = { .it_value.tv_nsec = (long)joiner_next_delay(
						  session->pool_settings.joiner) };

	if (delay.it_value.tv_nsec || has_gone_off)
		timerfd_settime(session->pacing.join_timer, 0, &delay, NULL);
	session->pacing.join_timer_runs = delay.it_value.tv_nsec;
}

/*
 * However little a ring holds, it is drained in time for the file to be less than a second behind.
 */
static bool is_overdue(struct ringtap_session *session)
{
	if (!session->pacing.holds_back)
		session->pacing.held_since = session->tracker.horizon;
	return session->tracker.horizon - session->pacing.held_since >= HOLDING_TIME;
}

/* Opens a batch in every ring of samples. Returns whether any is short of room. */
static bool begin_batches(struct ringtap_session *session, bool flush)
{
	bool is_crowded = false;

	session->pacing.holds_back = false;
	vector_for_each(item, &session->tap.rings.stations) {
		struct station *station = *item;
		struct ringtap_ring *ring = station->rings[RING_SAMPLES];
		size_t size = ring ? ringtap_ring_begin(ring) : 0;

		if (station->rings[RING_AUX])
			ringtap_ring_begin(station->rings[RING_AUX]);
		if (size && size < MIN(session->pacing.least_drain, ring->size / 4) && !flush &&
		    !station->hung_up) {
			ringtap_ring_end(ring);
			session->pacing.holds_back = true;
		}
		is_crowded |= station->hung_up || (size && size >= ring->size / 2);
	}
	session->pacing.was_crowded |= is_crowded || session->tap.rings.pages[RING_OVERWRITE];
	return is_crowded;
}

static bool holds_trace(struct station *station)
{
	return station->aux.data && !station->aux.overwrites &&
	       ringtap_aux_begin(&station->aux, SIZE_MAX).size;
}

/* A ring that has hung up polls ready for ever. It has been drained, but may await a snapshot. */
static void retire_stations(struct ringtap_session *session)
{
	vector_for_each(item, &session->tap.rings.stations) {
		struct station *station = *item;

		if (!station->hung_up)
			continue;
		/* The queue had no room for the end of its trace, so a later pass retires it. */
		station->hung_up =
			session->pool.readers.items->operations->take_aux && holds_trace(station);
		if (!station->hung_up && station->tid >= 0 && !station->rings[RING_OVERWRITE] &&
		    !station->aux.overwrites) {
			event_set_close(&session->tap.set, station);
			session->tap.attachment.ended = 0;
			ring_set_vacate(&session->tap.rings, station);
		} else {
			ring_set_mute(&session->tap.rings, station);
		}
	}
}

/* The kernel disables a trace that has filled its ring. Now that there is room, it goes on. */
static struct ringtap_error *resume_traces(struct ringtap_session *session)
{
	vector_for_each(event, &session->tap.set.events)
		if (event->role == RING_AUX && event->is_running)
			return open_event_enable(event, true);
	return NULL;
}

static void mark_redundant(struct event_set *set, struct reader *reader)
{
	reader->found_redundant = false;
	vector_for_each(event, &set->events)
		vector_for_each(descriptor, &event->descriptors)
			if (map_number(&reader->redundant_sources, descriptor->id))
				descriptor->is_redundant = true;
}

static struct ringtap_error *follow_up(struct ringtap_session *session, bool ticked)
{
	bool stored = true, was_truncated = false;

	vector_for_each(reader, &session->pool.readers) {
		vector_for_each(pid, &reader->strangers)
			stored = stored && tracker_describe_stranger(&session->tracker, *pid);
		reader->strangers.count = 0;
		if (reader->found_redundant)
			mark_redundant(&session->tap.set, reader);
		stored = stored && !reader->ran_out_of_memory;
		was_truncated |= reader->aux_was_truncated;
		reader->aux_was_truncated = false;
	}
	retire_stations(session);
	if (!stored || binary_store_ran_out_of_memory(session->tracker.binaries))
		return error_no_memory();
	/* A ring that is full when the trace is scheduled in stops it without a record. */
	return was_truncated || ticked ? resume_traces(session) : NULL;
}

/* Of those that a span needs. */
static uint64_t records_shed(const struct ringtap_session *session)
{
	const struct ringtap_health counts = pool_counts(&session->pool);

	return counts.lost_sideband + (session->tap.has_tracepoints ? counts.dropped : 0);
}

struct ringtap_error *session_drain(struct ringtap_session *session, bool flush)
{
	const struct alarms alarms = acknowledge(session);
	struct ringtap_error *error = alarms.ticker ? attach_check(&session->tap) : NULL;

	if (error)
		return error;
	if (alarms.ticker && session->tap.attachment.switched)
		pacing_set_ticker(&session->pacing, 1);
	/* Taken before the heads are: we may be preempted between one ring's and the next's. */
	uint64_t settled = tap_now(&session->tap) - SETTLING_TIME;
	/*
	 * Samples first, then the clock, then the sideband: whatever a sample in these batches
	 * needs was written before the sample, and is no younger than `now`.
	 */
	const bool is_crowded = begin_batches(session, flush || is_overdue(session));
	const bool is_urgent = is_crowded || flush;
	uint64_t now = tap_now(&session->tap);

	binary_store_next_round(session->tracker.binaries);
	if (!spans_check_losses(&session->spans, now, is_crowded, records_shed(session)) ||
	    !tracker_collect(&session->tracker, flush ? UINT64_MAX : now) ||
	    !tracker_repair(&session->tracker, now) ||
	    !spans_follow(&session->spans, session->pool.readers.items, now) ||
	    (session->tap.target.kind == TARGET_CGROUPS &&
	     !tracker_describe_newcomers(&session->tracker)))
		return error_no_memory();
	if (!jit_files_watch(binary_store_jit_files(session->tracker.binaries), tap_clock,
			     &session->tap))
		return error_no_memory();
	if (alarms.join_timer)
		joiner_copy_stacks(session->pool_settings.joiner,
				   unwinder_rules(session->pool.readers.items->unwinder),
				   &session->tracker.processes);
	pool_read(&session->pool, is_urgent ? UINT64_MAX : settled);
	set_join_timer(session, alarms.join_timer);
	session->tracker.horizon = now;
	error = follow_up(session, alarms.ticker);
	runtimes_tidy(session->pool_settings.runtimes, &session->tracker.processes,
		      &session->tap.log);
	binary_store_tell_troubles(session->tracker.binaries, &session->tap.log);

	process_table_prune(&session->tracker.processes, now - MIN(now, HISTORY_TIME),
			    session->tap.rings.pages[RING_OVERWRITE] ? OVERWRITE_HISTORY : 0);
	return error;
}
