/* A session's life: opening, starting, pausing, stopping, and its counts. */
#include "capture/session.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/file.h"
#include "base/options.h"
#include "base/thread.h"

#define TICK (100 * MILLISECOND)

static int64_t offset_of_clock(clockid_t clock)
{
	AUTO_FREE char *offsets = file_text("/proc/self/timens_offsets");
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	char *at = offsets ? strstr(offsets, name) : NULL;

	if (!at || clock == CLOCK_REALTIME || clock == CLOCK_TAI)
		return 0;
	int64_t seconds = strtoll(at + strlen(name), &at, 10);

	return seconds * (int64_t)SECOND + strtoll(at, NULL, 10);
}

uint64_t session_now(const struct ringtap_session *session)
{
	if (session->sampling.clock == CLOCK_OF_TRACES)
		return trace_clock_now(&session->trace_clock);
	return clock_now(session->sampling.clock) - (uint64_t)session->clock_offset;
}

static struct ringtap_error *open_poller(struct ringtap_session *session)
{
	const struct itimerspec ticks = { .it_interval.tv_nsec = TICK, .it_value.tv_nsec = TICK };
	struct epoll_event interest = { .events = EPOLLIN };

	if ((session->poller = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    (session->ticker = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0 ||
	    timerfd_settime(session->ticker, 0, &ticks, NULL) ||
	    epoll_ctl(session->poller, EPOLL_CTL_ADD, session->ticker, &interest))
		return error_system(errno, "cannot set up polling");
	session->rings.poller = session->poller;
	return NULL;
}

bool session_index_events(struct ringtap_session *session)
{
	for (size_t i = 0; i < session->set.events.count; i++)
		vector_for_each(descriptor, &session->set.events.items[i].descriptors)
			if (!map_set_number(&session->events_by_id, descriptor->id, i + 1))
				return false;
	return true;
}

static void tell_what_was_given_up(struct ringtap_session *session)
{
	const struct ringtap_events *asked =
		session->options.off_cpu ? NULL : session->options.events;
	bool lacks_kernel = false, lacks_counts = false, lacks_children = false;

	for (size_t i = 0; i < session->events.count; i++) {
		const struct event_spec *spec = &session_event(session, i)->spec;

		lacks_kernel |= spec->attr.exclude_kernel && !spec->chose_levels;
		lacks_counts |= !(spec->attr.read_format & PERF_FORMAT_LOST);
		lacks_children |=
			session->sampling.inherits && !spec->attr.inherit && !spec->sees_all_tasks;
	}
	if (asked && asked->specs.count == 1 && asked->specs.items[0].is_hardware &&
	    !session_event(session, 0)->spec.is_hardware)
		log_warning(&session->log,
			    "this machine has no counter for %s: sampling %s instead",
			    asked->specs.items[0].name, session_event(session, 0)->spec.name);
	if (lacks_kernel)
		log_notice(
			&session->log,
			"recording user space only: time in the kernel takes root, or kernel.perf_event_paranoid=1");
	if (lacks_kernel && session->options.off_cpu)
		log_notice(
			&session->log,
			"waits get their lengths but no stacks: seeing where a thread waits takes that privilege too");
	if (lacks_counts)
		log_notice(
			&session->log,
			"this kernel does not count every lost sample (Linux 6.0 does): the number lost is a lower bound");
	if (lacks_children)
		log_notice(
			&session->log,
			"threads and processes that start later are left out: a probe follows them only with -p or a command, and :S only since Linux 6.12");
}

/* Takes stock of the events as they have turned out, and describes what was there before them. */
static struct ringtap_error *settle(struct ringtap_session *session)
{
	bool sees_kernel = false;

	session->only_overwrites =
		!session->rings.pages[RING_SAMPLES] && !session->rings.pages[RING_AUX];
	session->needs_no_work = !session->target.may_count_twice;
	for (size_t i = 0; i < session->events.count; i++) {
		const struct open_event *event = session_event(session, i);

		if (!event->is_settled)
			return error_advise(
				error_new(RINGTAP_ERROR_NOT_FOUND,
					  "none of the CPUs to be recorded has %s",
					  event->spec.name),
				"its PMU's cpus or cpumask file in sysfs lists those that do");
		session->events.items[i] = (struct ringtap_event){ .name = event->spec.name,
								   .attr = &event->spec.attr };
		session->needs_no_work &= !event->spec.sees_all_tasks;
		sees_kernel |= !event->spec.attr.exclude_kernel;
		session->needs_no_work &= !(event->spec.attr.sample_type & PERF_SAMPLE_CALLCHAIN);
	}
	tell_what_was_given_up(session);
	session->tracker.merge.layout = &session->set.events.items[SIDEBAND_EVENT].layout;
	if (!session_index_events(session) ||
	    !merge_reserve(&session->tracker.merge, session->rings.stations.count) ||
	    !(session->binaries = binary_store_new(true)) ||
	    !process_table_init(&session->processes, session->binaries) ||
	    (sees_kernel && !tracker_describe_kernel(session)) ||
	    (session->target.kind != TARGET_COMMAND && !tracker_describe_target(session)))
		return error_no_memory();
	return NULL;
}

/* A snapshot's samples are too old to be joined, and raw stacks are kept as they are. */
static struct ringtap_error *open_joiner(struct ringtap_session *session)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.ptr = &session->join_timer };
	uint64_t rate = 0;

	for (size_t i = 0; i < session->events.count; i++) {
		const struct open_event *event = session_event(session, i);

		if (event->role == RING_SAMPLES && event->spec.attr.sample_stack_user &&
		    !event->spec.follows_frame_pointers)
			rate = MAX(rate, sampling_rate(&event->spec.attr));
	}
	if (!rate || session->options.no_join || session->options.no_unwind)
		return NULL;
	session->join_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (session->join_timer < 0 ||
	    epoll_ctl(session->poller, EPOLL_CTL_ADD, session->join_timer, &interest))
		return error_system(errno, "cannot set up polling");
	return (session->joiner = joiner_new(SECOND / rate)) ? NULL : error_no_memory();
}

static struct ringtap_error *open_session(struct ringtap_session *session)
{
	struct ringtap_error *error =
		open_poller(session) ?: session_plan(session, &session->options) ?: open_joiner(session);

	if (error)
		return error;
	session->clock_offset = offset_of_clock(session->sampling.clock);
	/*
	 * The sideband runs from the start, so that nothing falls between it and our look at /proc.
	 * The other events are held back until ringtap_session_start().
	 */
	session->set.waits_for_exec = session->target.kind == TARGET_COMMAND;
	session->set.events.items[SIDEBAND_EVENT].is_running = !session->set.waits_for_exec;
	return attach_events(session) ?: settle(session);
}

struct ringtap_error *ringtap_session_open(const struct ringtap_session_options *options,
					   struct ringtap_session **result)
{
	struct ringtap_session *session = calloc(1, sizeof(*session));

	if (!session)
		return error_no_memory();
	session->poller = session->ticker = session->join_timer = -1;
	struct ringtap_error *error = options_import(&session->options, options);

	session->log = (struct log){ session->options.log, session->options.log_context };
	if (error || (error = open_session(session)))
		ringtap_session_close(session);
	else
		*result = session;
	return error;
}

void ringtap_session_close(struct ringtap_session *session)
{
	if (!session)
		return;
	crew_release(&session->crew);
	joiner_free(session->joiner);
	symbolizer_free(session->symbolizer);
	tracepoint_catalog_release(&session->tracepoints);
	metadata_release(&session->metadata);
	event_set_release(&session->set);
	ring_set_release(&session->rings);
	tracker_release(&session->tracker);
	buffer_release(&session->spans.notes);
	process_table_release(&session->processes);
	binary_store_free(session->binaries);
	target_release(&session->target);
	vector_release(&session->events);
	map_release(&session->events_by_id);
	trace_clock_close(&session->trace_clock);
	release_descriptor(&session->poller);
	release_descriptor(&session->ticker);
	release_descriptor(&session->join_timer);
	free(session);
}

struct ringtap_error *ringtap_session_start(struct ringtap_session *session)
{
	struct ringtap_error *error = NULL;

	vector_for_each(event, &session->set.events) {
		if (error || event->is_paused || event->is_running)
			continue;
		if (session->set.waits_for_exec)
			event->is_running = true;
		else
			error = open_event_enable(event, true);
	}
	if ((error = error ?: attach_confirm_start(session)))
		return error;
	return session->options.starts_paused || spans_begin(session, session_now(session))
		       ? NULL
		       : error_no_memory();
}

struct ringtap_error *ringtap_session_enable(struct ringtap_session *session, const char *name,
					     bool enabled)
{
	struct ringtap_error *error = NULL;
	bool found = false;

	if (!name && !enabled && !spans_end(session, session_now(session)))
		return error_no_memory();
	vector_for_each(event, &session->set.events) {
		if (error || event->role == RING_SIDEBAND ||
		    (name && strcmp(name, event->spec.name) != 0))
			continue;
		found = true;
		event->is_paused = !enabled;
		error = open_event_enable(event, enabled && !session->is_stopped);
	}
	session->target.switches_owed = SWITCH_REPEATS;
	if (!name && enabled && !error && !session->is_stopped &&
	    !spans_begin(session, session_now(session)))
		return error_no_memory();
	if (!found)
		return error_advise(
			error_new(RINGTAP_ERROR_NOT_FOUND, "no event is named '%s'", name),
			"the first is named '%s'", session->events.items[0].name);
	return error;
}

struct ringtap_error *session_stop(struct ringtap_session *session)
{
	struct ringtap_error *error =
		spans_end(session, session_now(session)) ? NULL : error_no_memory();

	/* The sideband goes last, so that every sample has its mappings. */
	for (size_t i = session->set.events.count; i-- > 0;)
		error = error_first(error, open_event_enable(&session->set.events.items[i], false));
	session->is_stopped = true;
	return error;
}

int ringtap_session_fd(const struct ringtap_session *session)
{
	return session->poller;
}

bool ringtap_session_triggered(struct ringtap_session *session)
{
	bool was = session->tracker.is_triggered;

	session->tracker.is_triggered = false;
	return was;
}

const struct ringtap_event *ringtap_session_event(struct ringtap_session *session, uint32_t index)
{
	if (index >= session->events.count)
		return NULL;
	struct ringtap_event *event = &session->events.items[index];

	event->samples = 0;
	vector_for_each(reader, &session->crew.readers)
		event->samples += reader->samples_by_event[index];
	return event;
}

struct ringtap_health session_counts(const struct ringtap_session *session)
{
	struct ringtap_health sum = { .lost_sideband = session->tracker.lost };

	vector_for_each(reader, &session->crew.readers) {
		sum.samples += reader->counts.samples;
		sum.lost += reader->counts.lost;
		sum.dropped += reader->counts.dropped;
		sum.lost_sideband += reader->counts.lost_sideband;
		sum.throttled += reader->counts.throttled;
		sum.whole += reader->counts.whole;
		sum.joined += reader->counts.joined;
		sum.cut += reader->counts.cut;
	}
	return sum;
}

/*
 * Rings report a loss only ahead of the next record that fits. The events themselves know them all.
 */
const struct ringtap_health *ringtap_session_health(struct ringtap_session *session)
{
	struct ringtap_health counts = session_counts(session), exact = counts;

	exact.lost = 0;
	exact.lost_sideband -= session->tracker.lost;
	exact.lost_is_exact = true;
	for (size_t i = 0; i < session->set.events.count; i++) {
		const struct open_event *event = &session->set.events.items[i];
		uint64_t lost;

		if (i != SIDEBAND_EVENT && event->role == RING_SIDEBAND)
			continue;
		exact.lost_is_exact &= open_event_lost(event, &lost);
		*(i - FIRST_EVENT < session->events.count ? &exact.lost : &exact.lost_sideband) +=
			lost;
	}
	session->health = exact.lost_is_exact ? exact : counts;
	session->health.rings_had_room = !counts.lost && !session->was_crowded;
	return &session->health;
}
